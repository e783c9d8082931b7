package workspace

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/term"
)

// Host is what drover takes from its process.
type Host struct {
	// Stderr takes all that is no part of a result.
	Stderr  io.Writer
	Getenv  func(string) string
	Now     func() time.Time
	Version string
	// OnOCMRequest, if set, is told of every request.
	OnOCMRequest func(verb, clientID string)
}

// UserAgent is how drover names itself to servers.
func (h Host) UserAgent() string { return "drover/" + h.Version }

// Notef tells the user one line.
func (h Host) Notef(format string, args ...any) {
	fmt.Fprintln(h.Stderr, term.Safe(fmt.Sprintf(format, args...)))
}

// PrintProblems tells the user of each problem, with its level.
func (h Host) PrintProblems(problems problem.List) {
	style := term.Detect(h.Stderr, h.Getenv)
	for _, p := range problems {
		level := style.Paint(term.Red, "error:")
		if p.Warning {
			level = style.Paint(term.Yellow, "warning:")
		}
		fmt.Fprintln(h.Stderr, level, term.Safe(p.Error()))
	}
}

// StartProgress shows a bar on a terminal, until it is stopped.
func (h Host) StartProgress(label string) *term.Progress {
	return term.StartProgress(h.Stderr, term.Detect(h.Stderr, h.Getenv), label)
}

const maxSecretFile = 64 << 10

// ReadSecretFile reads a secret that a flag names. It may be a pipe.
func ReadSecretFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSecretFile+1))
	if len(text) > maxSecretFile {
		return "", fmt.Errorf("%s is over %d bytes, too large for a secret", path, maxSecretFile)
	}
	return strings.TrimRight(string(text), "\r\n"), err
}
