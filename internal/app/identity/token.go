package identity

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// tokenPrefix lets people and secret scanners tell a token for what it is.
const tokenPrefix = "drover_"

var tokenPattern = regexp.MustCompile(tokenPrefix + "[A-Z2-7]{26,}")

// Issued is a new token, with the digest and the line that stand for it in the users file.
type Issued struct {
	Token  string `json:"token"`
	Digest string `json:"tokenSha256"`
	Line   string `json:"line"`
}

// Issue makes a token. With no roles it only reads, and with a zero time it lasts.
func Issue(name string, roles []Role, expires time.Time) Issued {
	token := tokenPrefix + rand.Text() + rand.Text()
	names := make([]string, len(roles))
	for i, role := range roles {
		names[i] = string(role)
	}
	line := fmt.Sprintf("- {name: %q, roles: [%s], tokenSha256: %s", name, cmp.Or(strings.Join(names, ", "), string(Reader)), digestOf(token))
	if !expires.IsZero() {
		line += ", expires: " + expires.UTC().Format(time.RFC3339)
	}
	return Issued{Token: token, Digest: digestOf(token), Line: line + "}"}
}

func digestOf(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}
