package identity

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"drover/internal/client/outbound"
	"drover/internal/lib/limit"
)

// HowToOpen says what a service off loopback needs.
const HowToOpen = "off loopback it needs --users, DROVER_DASHBOARD_TOKEN, --dashboard-token-file or --dashboard-open"

// Gate decides who may reach the pages and the API.
type Gate struct {
	// Users is nil without a users file, and OIDC without an issuer.
	Users *File
	OIDC  *OIDC
	// ReadToken is the dashboard's token, which only reads. If it is set, nobody gets in with nothing.
	ReadToken string
	// Loopback is set where only this machine can connect, and Open where anyone may read all the same.
	Loopback, Open bool
	// PublicURL is the address that browsers use, where the requests do not tell it.
	PublicURL string
	Now       func() time.Time
}

var errNoCredentials = errors.New("give a token, as a bearer token or as the password")

// Closed reports whether nobody may.
func (g *Gate) Closed() bool { return !g.asks() && !g.Loopback && !g.Open }

// asks reports whether there is any way to say who one is.
func (g *Gate) asks() bool { return g.ReadToken != "" || g.Users != nil }

// Guard lets through the requests that may pass, each with its Person. It refuses a change that comes from another site's page.
func (g *Gate) Guard(next http.Handler) http.Handler {
	mux := http.NewServeMux()
	if g.Users != nil {
		mux.HandleFunc("GET "+SignInPath, g.signIn)
		mux.HandleFunc("GET "+CallbackPath, g.callback)
		mux.HandleFunc("POST "+SignOutPath, g.signOut)
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		person, err := g.enter(r)
		switch {
		case err == nil:
			next.ServeHTTP(w, r.WithContext(With(r.Context(), person)))
		case errors.Is(err, errNoCredentials) && g.OIDC != nil && r.Method == http.MethodGet && !isAPI(r):
			http.Redirect(w, r, SignInPath+"?"+url.Values{"next": {r.URL.RequestURI()}}.Encode(), http.StatusSeeOther)
		default:
			g.refuse(w, r, err)
		}
	})

	protection := http.NewCrossOriginProtection()
	if public, err := url.Parse(g.PublicURL); err == nil && public.Host != "" {
		// A scheme and a host are always taken.
		_ = protection.AddTrustedOrigin(public.Scheme + "://" + public.Host)
	}
	protected, rate := protection.Handler(mux), limit.NewRate(100, 1000)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		address, _, _ := net.SplitHostPort(r.RemoteAddr)
		if err := rate.Allow(address); err != nil {
			g.refuse(w, r, err)
			return
		}
		protected.ServeHTTP(w, r)
	})
}

func (g *Gate) enter(r *http.Request) (Person, error) {
	switch {
	case g.Closed():
		return Person{}, fmt.Errorf("%w: the dashboard is closed; %s", ErrForbidden, HowToOpen)
	case !g.asks() && !g.Open && !outbound.IsLoopback((&url.URL{Host: r.Host}).Hostname()):
		// Another site's page could read it through a name that points at this machine.
		return Person{}, fmt.Errorf("%w: without a token, the dashboard answers only to localhost; behind a proxy, give it a token or --dashboard-open", ErrForbidden)
	case !g.asks():
		return Person{}, nil
	}
	person, err := g.identify(r)
	if errors.Is(err, errNoCredentials) && g.Open && g.ReadToken == "" && (r.Method == http.MethodGet || r.Method == http.MethodHead) {
		return Person{}, nil
	}
	return person, err
}

// identify goes by a bearer token, then by a session, and last by a password, which a browser goes on sending by itself.
func (g *Gate) identify(r *http.Request) (Person, error) {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return g.byToken(r, strings.TrimSpace(token))
	}
	if g.OIDC != nil {
		if c, signedIn := session.get(r, g.Now()); signedIn {
			return g.admit(c)
		}
	}
	if _, password, given := r.BasicAuth(); given {
		return g.byToken(r, password)
	}
	return Person{}, errNoCredentials
}

func (g *Gate) byToken(r *http.Request, token string) (Person, error) {
	if g.ReadToken != "" && subtle.ConstantTimeCompare([]byte(digestOf(token)), []byte(digestOf(g.ReadToken))) == 1 {
		return Person{}, nil
	}
	if g.Users == nil {
		return Person{}, errUnknownToken
	}
	person, err := g.Users.Users().byToken(token, g.Now())
	if !errors.Is(err, errUnknownToken) || g.OIDC == nil || strings.Count(token, ".") != 2 {
		return person, err
	}
	c, _, err := g.OIDC.verify(r.Context(), token)
	if err != nil {
		return Person{}, err
	}
	return g.admit(c)
}

// admit lets in someone whom the issuer vouches for, if the users file gives them any role.
func (g *Gate) admit(c claims) (Person, error) {
	person := g.Users.Users().byClaims(c, g.Now())
	if len(person.Grants) == 0 {
		return Person{}, fmt.Errorf("%w: the users file gives no role to %s, or to a group of theirs", ErrForbidden, c.Name)
	}
	return person, nil
}

func isAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/api/") }

func (g *Gate) refuse(w http.ResponseWriter, r *http.Request, err error) {
	status := http.StatusUnauthorized
	switch {
	case errors.Is(err, ErrForbidden):
		status = http.StatusForbidden
	case errors.Is(err, limit.ErrTooMany):
		w.Header().Set("Retry-After", "1")
		status = http.StatusTooManyRequests
	case errors.Is(err, errIssuer):
		status = http.StatusBadGateway
	default:
		w.Header().Set("WWW-Authenticate", `Basic realm="drover: the token is the password", charset="UTF-8"`)
	}
	if !isAPI(r) {
		http.Error(w, err.Error(), status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(struct {
		Error string `json:"error"`
	}{err.Error()})
}
