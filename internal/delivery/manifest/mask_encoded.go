package manifest

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// deepestEncoding is how many layers of base64 are looked through. A pull secret has two.
const deepestEncoding = 3

var (
	// base64Run is a stretch of either alphabet, which may be wrapped in long lines.
	base64Run = regexp.MustCompile(`(?:[\w+/-]{60,}\r?\n[ \t]*)+[\w+/-]+={0,2}|[\w+/-]{6,}={0,2}`)
	// toStandard also joins the lines.
	toStandard = strings.NewReplacer("-", "+", "_", "/", "=", "", "\r", "", "\n", "", " ", "", "\t", "")
)

// escaped returns a secret as URLs, markup and other encodings have it.
func escaped(secret string) []string {
	if len(secret) < shortest {
		return nil
	}
	hexadecimal := hex.EncodeToString([]byte(secret))
	return []string{
		url.QueryEscape(secret), url.PathEscape(secret), url.User(secret).String(), html.EscapeString(secret), strings.ReplaceAll(secret, "'", "''"),
		hexadecimal, strings.ToUpper(hexadecimal), base32.StdEncoding.EncodeToString([]byte(secret)),
	}
}

// encodedIn reports whether a stretch of base64 decodes to something with a secret in it. The caller holds the lock.
func (m *Mask) encodedIn(run string, layers int) bool {
	run = toStandard.Replace(run)
	// Other text may stand right before the encoded part, so each alignment is tried.
	for skip := range min(4, len(run)) {
		// What comes before a stray last character is still returned.
		decoded, _ := base64.RawStdEncoding.DecodeString(run[skip:])
		text := string(decoded)
		if slices.ContainsFunc(m.values, func(secret string) bool { return len(secret) >= shortest && strings.Contains(text, secret) }) {
			return true
		}
		if layers > 1 && slices.ContainsFunc(base64Run.FindAllString(text, -1), func(inner string) bool { return m.encodedIn(inner, layers-1) }) {
			return true
		}
	}
	return false
}
