package testenv

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

const (
	// waitLimit is generous because tests start servers side by side on small machines.
	waitLimit = 90 * time.Second
	// logTail is how many bytes of a process's output a failed test shows.
	logTail = 8 << 10
)

// FreePort returns a loopback port that was free a moment ago.
func FreePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// Process is a program that a test started.
type Process struct {
	name   string
	log    string
	exited chan struct{}
}

// Start runs a program, named as for Program or by its path, until the test ends, and logs its output if the
// test fails. Its environment is PATH, a temporary HOME and env.
func Start(t testing.TB, program string, env []string, args ...string) *Process {
	t.Helper()
	cmd := exec.Command(Program(t, program), args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir, "AWS_EC2_METADATA_DISABLED=true"}, env...)

	p := &Process{name: filepath.Base(program), log: filepath.Join(cmd.Dir, "output.log"), exited: make(chan struct{})}
	log, err := os.Create(p.log)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // being killed is its usual end
		close(p.exited)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // fails only if it has ended
		<-p.exited
		if t.Failed() {
			output := p.Output()
			t.Logf("output of %s:\n%s", p.name, output[max(0, len(output)-logTail):])
		}
	})
	return p
}

// Output returns what the process has written so far, to stdout and stderr.
func (p *Process) Output() string {
	output, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	return string(output)
}

// WaitFor polls until ready is true. It ends the test if the process exits first or takes too long.
func (p *Process) WaitFor(t testing.TB, ready func() bool) {
	t.Helper()
	deadline := time.After(waitLimit)
	for !ready() {
		select {
		case <-p.exited:
			t.Fatalf("%s exited while the test waited for it", p.name)
		case <-deadline:
			t.Fatalf("%s was not ready after %s", p.name, waitLimit)
		case <-time.After(50 * time.Millisecond):
		}
	}
}
