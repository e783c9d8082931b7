package problem

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
)

// Unseen returns the first character that looks like a space or like nothing, and is neither.
func Unseen(text string) (rune, bool) {
	for _, r := range text {
		if r > unicode.MaxASCII && (unicode.IsSpace(r) || unicode.Is(unicode.Cf, r)) {
			return r, true
		}
	}
	return 0, false
}

// CurlyQuotes are those that word processors put in place of straight ones.
const CurlyQuotes = "‘’“”„"

// Stray names what a paste from a web page or a chat has left on a line that cannot be parsed, or returns "".
// It quotes nothing, since the line may hold a secret.
func Stray(text []byte, line int) string {
	bad := lineOf(text, line)
	r, unseen := Unseen(bad)
	switch {
	case strings.HasPrefix(strings.TrimSpace(bad), "```"):
		return "remove the Markdown fence"
	case unseen:
		return fmt.Sprintf("the line has the invisible character %U; retype its spaces", r)
	case strings.ContainsAny(bad, CurlyQuotes):
		return "the line has curly quotes; use straight ones"
	}
	return ""
}

// lineOf returns a line by its number from 1, or "" if there is none.
func lineOf(text []byte, number int) string {
	for line := range bytes.Lines(text) {
		number--
		if number == 0 {
			return string(line)
		}
	}
	return ""
}
