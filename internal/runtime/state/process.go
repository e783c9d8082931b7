package state

import (
	"errors"
	"os"
	"strings"
	"syscall"
)

// process identifies a lock's holder. A process id has a meaning only within one boot and one pid namespace.
type process struct {
	Host         string `json:"host"`
	PID          int    `json:"pid"`
	Boot         string `json:"boot,omitempty"`
	PIDNamespace string `json:"pid_namespace,omitempty"`
}

// thisProcess leaves empty what it cannot read (outside Linux, boot and namespace); locks then only expire.
func thisProcess() process {
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return process{Host: host, PID: os.Getpid(), Boot: strings.TrimSpace(string(boot)), PIDNamespace: namespace}
}

// knowsDead reports whether p can prove that other has ended. A reused id counts as alive.
func (p process) knowsDead(other process) bool {
	neighbours := p.Host == other.Host && p.Boot == other.Boot && p.PIDNamespace == other.PIDNamespace
	if !neighbours || p.Boot == "" || p.PIDNamespace == "" || other.PID <= 0 {
		return false
	}
	found, err := os.FindProcess(other.PID)
	if err != nil {
		return false
	}
	defer func() { _ = found.Release() }()
	return errors.Is(found.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
