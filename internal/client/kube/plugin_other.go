//go:build !unix

package kube

import "os/exec"

func runAlone(cmd *exec.Cmd) error { return cmd.Run() }
