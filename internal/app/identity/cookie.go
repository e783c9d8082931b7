package identity

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"time"
)

// cookieKey signs cookies. It is made at each start, so no secret is stored, and a restart signs everyone out.
var cookieKey = []byte(rand.Text() + rand.Text())

// cookie is a signed value that a browser keeps for a while.
type cookie[T any] struct {
	name  string
	lasts time.Duration
}

type sealed[T any] struct {
	Value   T         `json:"value"`
	Expires time.Time `json:"expires"`
}

func (c cookie[T]) signature(body string) string {
	mac := hmac.New(sha256.New, cookieKey)
	mac.Write([]byte(c.name + "." + body))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

func (c cookie[T]) set(w http.ResponseWriter, value T, now time.Time, secure bool) {
	// Text, lists and times always encode.
	content, _ := json.Marshal(sealed[T]{value, now.Add(c.lasts)})
	body := base64.RawURLEncoding.EncodeToString(content)
	http.SetCookie(w, &http.Cookie{
		Name: c.name, Value: body + "." + c.signature(body), Path: "/", MaxAge: int(c.lasts.Seconds()),
		HttpOnly: true, Secure: secure, SameSite: http.SameSiteLaxMode,
	})
}

func (c cookie[T]) get(r *http.Request, now time.Time) (value T, valid bool) {
	sent, err := r.Cookie(c.name)
	if err != nil {
		return value, false
	}
	body, signature, _ := strings.Cut(sent.Value, ".")
	content, err := base64.RawURLEncoding.DecodeString(body)
	var s sealed[T]
	if err != nil || !hmac.Equal([]byte(signature), []byte(c.signature(body))) || json.Unmarshal(content, &s) != nil {
		return value, false
	}
	return s.Value, now.Before(s.Expires)
}

func (c cookie[T]) clear(w http.ResponseWriter) {
	http.SetCookie(w, &http.Cookie{Name: c.name, Path: "/", MaxAge: -1, HttpOnly: true})
}
