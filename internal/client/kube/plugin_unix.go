//go:build unix

package kube

import (
	"os/exec"
	"syscall"
)

// runAlone runs a command with no terminal to prompt at, and ends whatever it has started.
func runAlone(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Start(); err != nil {
		return err
	}
	err := cmd.Wait()
	_ = cmd.Cancel() // As a rule, nothing is left.
	return err
}
