package identity

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"drover/internal/client/outbound"
)

// The routes of signing in and out.
const (
	SignInPath   = "/sign-in"
	CallbackPath = "/sign-in/callback"
	SignOutPath  = "/sign-out"
)

var (
	// A session holds who someone is. What they may do is looked up for each request.
	session = cookie[claims]{"drover-session", 8 * time.Hour}
	attempt = cookie[signIn]{"drover-sign-in", 10 * time.Minute}
)

// signIn is an attempt that is under way at the issuer.
type signIn struct {
	State    string `json:"state"`
	Nonce    string `json:"nonce"`
	Verifier string `json:"verifier"`
	Next     string `json:"next"`
}

// origin is the address that browsers know the service by. The issuer takes only a callback that is registered there.
func (g *Gate) origin(r *http.Request) string {
	scheme := "http"
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		scheme = "https"
	}
	return cmp.Or(strings.TrimSuffix(g.PublicURL, "/"), scheme+"://"+r.Host)
}

func (g *Gate) secure(r *http.Request) bool { return strings.HasPrefix(g.origin(r), "https://") }

// ownPath returns a path of this service to go on to, and never another site.
func ownPath(next string) string {
	u, err := url.Parse(next)
	if err != nil || u.Host != "" || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) || u.Path == SignInPath {
		return "/"
	}
	return next
}

// signIn sends the browser to the issuer. Without one, or on request, it has the browser ask for a token.
func (g *Gate) signIn(w http.ResponseWriter, r *http.Request) {
	next := ownPath(r.URL.Query().Get("next"))
	if g.OIDC == nil || r.URL.Query().Has("token") {
		person, err := g.identify(r)
		if err == nil && person.Name == "" {
			// The browser has kept the dashboard's token, and must ask for another.
			err = errNoCredentials
		}
		if err != nil {
			g.refuse(w, r, err)
			return
		}
		http.Redirect(w, r, next, http.StatusSeeOther)
		return
	}
	config, err := g.OIDC.oauth(r.Context(), g.origin(r)+CallbackPath)
	if err != nil {
		g.refuse(w, r, err)
		return
	}
	s := signIn{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Next: next}
	attempt.set(w, s, g.Now(), g.secure(r))
	http.Redirect(w, r, config.AuthCodeURL(s.State, oidc.Nonce(s.Nonce), oauth2.S256ChallengeOption(s.Verifier)), http.StatusSeeOther)
}

func (g *Gate) callback(w http.ResponseWriter, r *http.Request) {
	s, begun := attempt.get(r, g.Now())
	if g.OIDC == nil || !begun || r.URL.Query().Get("state") != s.State {
		http.Error(w, "This sign-in did not begin in this browser, or has taken too long. Begin again at "+SignInPath+".", http.StatusBadRequest)
		return
	}
	attempt.clear(w)
	c, err := g.exchange(r, s)
	if err != nil {
		http.Error(w, "The sign-in has failed: "+err.Error()+".", http.StatusForbidden)
		return
	}
	// A cookie has little room, and people can be in hundreds of groups.
	users := g.Users.Users()
	c.Groups = slices.DeleteFunc(c.Groups, func(group string) bool {
		return !slices.ContainsFunc(users, func(u user) bool { return u.group == group })
	})
	if _, err := g.admit(c); err != nil {
		g.refuse(w, r, err)
		return
	}
	session.set(w, c, g.Now(), g.secure(r))
	http.Redirect(w, r, s.Next, http.StatusSeeOther)
}

func (g *Gate) exchange(r *http.Request, s signIn) (claims, error) {
	if refusal := r.URL.Query().Get("error"); refusal != "" {
		return claims{}, fmt.Errorf("the issuer says %s", outbound.Quote(refusal))
	}
	ctx := oidc.ClientContext(r.Context(), g.OIDC.client)
	config, err := g.OIDC.oauth(ctx, g.origin(r)+CallbackPath)
	if err != nil {
		return claims{}, err
	}
	code := r.URL.Query().Get("code")
	token, err := config.Exchange(ctx, code, oauth2.VerifierOption(s.Verifier))
	if err != nil {
		return claims{}, errors.New(outbound.Quote(err.Error(), config.ClientSecret, code))
	}
	raw, _ := token.Extra("id_token").(string)
	c, nonce, err := g.OIDC.verify(ctx, raw)
	if err == nil && nonce != s.Nonce {
		err = errors.New("the ID token belongs to another sign-in")
	}
	return c, err
}

// signOut does not go on to a page, since that would sign the person in again.
func (g *Gate) signOut(w http.ResponseWriter, _ *http.Request) {
	session.clear(w)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprint(w, `<!doctype html><html lang="en"><title>drover</title><p>You are signed out. <a href="`+SignInPath+`">Sign in</a>`)
}
