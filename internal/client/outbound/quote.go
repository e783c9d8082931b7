package outbound

import (
	"strings"
	"unicode"
)

// maxQuote bounds, in characters, a server's text in an error.
const maxQuote = 500

// Quote makes a server's text fit for an error: one short line, without the secrets.
func Quote(text string, secrets ...string) string {
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == ' ' })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxQuote {
		return string(line[:maxQuote]) + "…"
	}
	return string(line)
}
