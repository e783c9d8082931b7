package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"

	"drover/internal/client/outbound"
)

// HowToOpen says what a dashboard off loopback needs.
const HowToOpen = "off loopback it needs DROVER_DASHBOARD_TOKEN, --dashboard-token-file or --dashboard-open"

// Access says who may see the dashboard.
type Access struct {
	// Token, if set, is asked of everyone.
	Token string
	// Loopback is set where only this machine can connect, and Open where anyone may all the same.
	Loopback, Open bool
}

// Closed reports whether nobody may.
func (a Access) Closed() bool { return a.Token == "" && !a.Loopback && !a.Open }

// Guard lets through the requests that may pass.
func (a Access) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case a.Closed():
			http.Error(w, "The dashboard is closed: "+HowToOpen+".", http.StatusForbidden)
		case a.Token != "" && !a.shown(r):
			w.Header().Set("WWW-Authenticate", `Basic realm="drover: the token is the password", charset="UTF-8"`)
			http.Error(w, "Give the token, as a bearer token or as the password.", http.StatusUnauthorized)
		case a.Token == "" && !a.Open && !outbound.IsLoopback((&url.URL{Host: r.Host}).Hostname()):
			// Another site's page could read it through a name that points at this machine.
			http.Error(w, "Without a token, the dashboard answers only to localhost. Behind a proxy, give it a token or --dashboard-open.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (a Access) shown(r *http.Request) bool {
	_, given, basic := r.BasicAuth()
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); !basic && strings.EqualFold(scheme, "Bearer") {
		given = token
	}
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(a.Token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}
