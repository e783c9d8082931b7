package identity

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestWhoMayReadWithoutAUsersFile(t *testing.T) {
	for _, c := range []struct {
		gate       Gate
		host, auth string
		want       int
	}{
		{Gate{Loopback: true}, "127.0.0.1:9090", "", 200},
		{Gate{Loopback: true}, "rebound.example", "", 403},
		{Gate{}, "localhost", "", 403},
		{Gate{Open: true}, "drover.example", "", 200},
		{Gate{ReadToken: "s3", Open: true, Loopback: true}, "localhost", "", 401},
		{Gate{ReadToken: "s3"}, "drover.example", "Bearer s4", 401},
		{Gate{ReadToken: "s3"}, "drover.example", "Bearer s3", 200},
		{Gate{ReadToken: "s3"}, "drover.example", "Basic eDpzMw==", 200},
	} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "http://"+c.host+"/", nil)
		r.Header.Set("Authorization", c.auth)
		c.gate.Guard(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(w, r)
		if w.Code != c.want {
			t.Errorf("%+v: got %d", c, w.Code)
		}
	}
}

func TestAnEntryWithASlipPermitsNothingAndSparesTheOthers(t *testing.T) {
	good := Issue("on-call", []Role{Operator}, time.Time{})
	for entry, want := range map[string]string{
		"{name: a, roles: [operator], match: {orgs: shop}}":            "orgs",
		"{name: a, roles: [operator], match: }":                        "match has no value",
		"{name: a, roles: [operator], macth: {org: shop}}":             "macth",
		"{name: a, roles: [operator], expires: soon}":                  "expires",
		"{name: a, roles: []}":                                         "roles",
		"{name: a, group: b, roles: [reader]}":                         "either a name or a group",
		"{name: a, roles: [reader], tokenSha256: " + good.Token + "}":  "not the token",
		"{name: a, roles: [reader], tokenSha256: " + good.Digest + "}": "the same tokenSha256",
	} {
		users, problems := ParseUsers("users.yml", []byte("users:\n"+good.Line+"\n- "+entry+"\n"))
		said := problems.Summary()
		if len(users) != 1 || !strings.HasPrefix(said, "users.yml:3:") || !strings.Contains(said, want) || strings.Contains(said, good.Token) {
			t.Errorf("%s: %d users, and %q", entry, len(users), said)
		}
	}
}

func TestACookieCannotBeForgedSwappedOrKept(t *testing.T) {
	now, w := time.Now(), httptest.NewRecorder()
	session.set(w, claims{Name: "a"}, now, true)
	given := w.Result().Cookies()[0]
	sent := func(name, value string) *http.Request {
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.AddCookie(&http.Cookie{Name: name, Value: value})
		return r
	}
	if c, valid := session.get(sent(given.Name, given.Value), now); !valid || c.Name != "a" || !given.Secure || !given.HttpOnly {
		t.Errorf("got %v from %v", c, given)
	}
	_, forged := session.get(sent(given.Name, "f"+given.Value[1:]), now)
	_, swapped := attempt.get(sent(attempt.name, given.Value), now)
	_, kept := session.get(sent(given.Name, given.Value), now.Add(session.lasts))
	if forged || swapped || kept {
		t.Errorf("forged %t, swapped %t, kept %t", forged, swapped, kept)
	}
}

func TestASignInNeverLeadsToAnotherSite(t *testing.T) {
	for next, want := range map[string]string{"/history?q=a": "/history?q=a", "//other.example": "/", "https://other.example": "/", `/\other.example`: "/", "/\t/other.example": "/", "": "/"} {
		if got := ownPath(next); got != want {
			t.Errorf("%q leads to %q", next, got)
		}
	}
}

func FuzzParseUsers(f *testing.F) {
	f.Add([]byte("users:\n- {group: sre, roles: [approver], match: {org: shop}, expires: 2027-01-01}\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		users, _ := ParseUsers("users.yml", text)
		for _, u := range users {
			if len(u.Roles) == 0 || (u.name == "") == (u.group == "") {
				t.Errorf("took %+v", u)
			}
		}
	})
}

func TestAPastedTokenIsInNoMessage(t *testing.T) {
	token := Issue("a", nil, time.Time{}).Token
	for _, entry := range []string{"TOKEN", "{name: a, roles: [TOKEN]}", "{name: a, roles: [reader], TOKEN}", "{name: a, roles: [reader], expires: TOKEN}"} {
		users, problems := ParseUsers("users.yml", []byte("users:\n- "+strings.Replace(entry, "TOKEN", token, 1)))
		if len(users) > 0 || len(problems) == 0 || strings.Contains(fmt.Sprint(problems), token[:20]) {
			t.Errorf("%s gives %v and %v", entry, users, problems)
		}
	}
}
