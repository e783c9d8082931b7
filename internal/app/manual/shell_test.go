package manual_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"drover/internal/app/cli"
)

const (
	root = "../../.."
	// pageAddress stands for the free port that each test's simulator gets.
	pageAddress = "http://127.0.0.1:8600"
)

// TestMain is drover itself where the binary is called by that name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != "drover" {
		os.Exit(m.Run())
	}
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt)
	os.Exit(cli.Main(ctx, os.Args[1:], cli.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv, Now: time.Now}))
}

// shell is a reader's terminal, in a folder that has only examples/. A clone and the release archive both have that.
type shell struct {
	t       *testing.T
	dir     string
	env     []string
	exports string
	address string
}

func newShell(t *testing.T) *shell {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(root+"/examples")))
	self, err := os.Executable()
	must(t, err)
	bin := t.TempDir()
	must(t, os.Symlink(self, filepath.Join(bin, "drover")))
	env := []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "AWS_EC2_METADATA_DISABLED=true", "DROVER_LISTEN=127.0.0.1:0"}
	return &shell{t: t, dir: dir, env: env, address: pageAddress}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *shell) command(line string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", strings.ReplaceAll(s.exports+line, pageAddress, s.address))
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// run types a line that must succeed, and returns all that it prints.
func (s *shell) run(line string) string {
	s.t.Helper()
	out, err := s.try(line)
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return out
}

func (s *shell) try(line string) (string, error) {
	if strings.HasPrefix(line, "export ") {
		s.exports += line + "\n"
	}
	out, err := s.command(line).CombinedOutput()
	return strings.ReplaceAll(string(out), s.address, pageAddress), err
}

// serve starts a simulator as in a terminal of its own, and returns its greeting. It runs until the test ends.
func (s *shell) serve(line string) string {
	s.t.Helper()
	cmd := s.command("exec " + line)
	stderr, err := cmd.StderrPipe()
	must(s.t, err)
	must(s.t, cmd.Start())
	reader := bufio.NewReader(stderr)
	s.t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		rest, _ := io.ReadAll(reader)
		if err := cmd.Wait(); err != nil || strings.TrimSpace(string(rest)) != "" {
			s.t.Errorf("the simulator ended with %v, and said:\n%s", err, rest)
		}
		if _, err := os.Stat(filepath.Join(s.dir, "sim.db")); err == nil {
			s.t.Error("the simulator left its state behind")
		}
	})
	var greeting string
	for !strings.Contains(greeting, "export DROVER_SIM") {
		next, err := reader.ReadString('\n')
		greeting += next
		if err != nil {
			s.t.Fatalf("%s: %s", line, greeting)
		}
	}
	s.address = regexp.MustCompile(`http://\S+`).FindString(greeting)
	return strings.ReplaceAll(greeting, s.address, pageAddress)
}
