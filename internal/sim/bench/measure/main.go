//go:build unix

// Command measure runs a program and writes what it used to a file: measure FILE PROGRAM [ARG...].
//
// The kernel starts a child's peak memory at its parent's. A benchmark that holds a
// large simulated fleet therefore starts its program through this small one, which passes an interrupt on.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "measure:", err)
		os.Exit(1)
	}
}

// run writes wall and CPU time in nanoseconds, and peak memory in bytes.
func run(args []string) error {
	if len(args) < 2 {
		return errors.New("usage: measure FILE PROGRAM [ARG...]")
	}
	cmd := exec.Command(args[1], args[2:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	start := time.Now()
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, os.Interrupt)
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Process.Signal(<-stop) }()
	failure := cmd.Wait()
	if cmd.ProcessState == nil {
		return failure
	}
	wall, state := time.Since(start), cmd.ProcessState
	usage, ok := state.SysUsage().(*syscall.Rusage)
	if !ok {
		return errors.New("this system does not report peak memory")
	}
	peak := usage.Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	figures := fmt.Appendf(nil, "%d %d %d\n", wall, state.UserTime()+state.SystemTime(), peak)
	return errors.Join(failure, os.WriteFile(args[0], figures, 0o600))
}
