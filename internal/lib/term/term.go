// Package term writes for people: colour and width where there is a terminal,
// tables, a progress bar, and other people's text made harmless.
package term

import (
	"io"
	"os"

	"golang.org/x/term"
)

// Style is what an output stream can show. The zero value suits a pipe.
type Style struct {
	// Terminal is set where the cursor can be moved.
	Terminal bool
	Color    bool
	// Width is in columns; 0 means no limit.
	Width int
}

// Detect returns the style of a stream.
func Detect(w io.Writer, getenv func(string) string) Style {
	f, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) {
		return Style{}
	}
	width, _, _ := term.GetSize(int(f.Fd())) // An unknown size is 0, which is no limit.
	return terminal(width, getenv)
}

func terminal(width int, getenv func(string) string) Style {
	capable := getenv("TERM") != "dumb"
	return Style{Terminal: capable, Color: capable && getenv("NO_COLOR") == "", Width: max(width, 0)}
}

// Color is an SGR parameter. It never carries a meaning that the text lacks.
type Color string

// The colours in use.
const (
	Plain  Color = ""
	Bold   Color = "1"
	Dim    Color = "2"
	Red    Color = "31"
	Green  Color = "32"
	Yellow Color = "33"
	Cyan   Color = "36"
)

// Paint returns the text made Safe, and in colour if the stream takes that.
func (s Style) Paint(c Color, text string) string {
	text = Safe(text)
	if !s.Color || c == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}
