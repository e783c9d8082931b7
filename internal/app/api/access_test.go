package api_test

import (
	"maps"
	"net/http"
	"net/http/cookiejar"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"

	"drover/internal/app/api"
)

const (
	haltBody    = `{"kind": "halt", "version": "4.17.9", "match": {"orgs": ["shop"]}, "reason": "Broken"}`
	approveBody = `{"kind": "approve", "version": "4.17.9", "match": {"orgs": ["shop"]}, "reason": "CHG-1"}`
)

// attempt is a request, and who may make it. With nobody named, all who are let in may.
type attempt struct {
	method, route, path, body string
	permitted                 string
}

func attempts() []attempt {
	all := []attempt{
		{"POST", "/orders", "/api/v1/orders", haltBody, "operator"},
		{"POST", "/orders", "/api/v1/orders", approveBody, "approver"},
		{"POST", "/orders", "/api/v1/orders", `{"kind": "freeze", "reason": "Sale", "dryRun": true}`, "operator"},
		{"DELETE", "/orders/{id}", "/api/v1/orders/1", "", "operator"},
		{"DELETE", "/orders/{id}", "/api/v1/orders/2", "", "approver"},
		{"POST", "", formPath, "kind=freeze&org=shop&reason=Sale", "operator"},
		{"POST", "", formPath, "kind=halt&version=4.17.9&org=shop&reason=Broken&step=confirm&key=a", "operator"},
		{"POST", "", formPath, "kind=approve&version=4.17.9&org=shop&reason=CHG-2&step=confirm&key=b", "approver"},
		{"POST", "", formPath, "kind=lift&id=3&reason=Over&step=confirm&key=c", "operator"},
		{"POST", "", formPath, "kind=lift&id=4&reason=Over&step=confirm&key=d", "approver"},
	}
	for _, route := range api.Routes(nil) {
		if route.Method == "GET" {
			all = append(all, attempt{method: "GET", route: route.Path, path: api.Prefix + route.Path})
		}
	}
	for _, page := range strings.Fields("/ /waiting /orders /orders/new?kind=halt /api/v1/waiting /forecast /history /clusters/shop/prod-1 /api/v1/fleet /api/v1/clusters /api/v1/clusters/shop/prod-1 /api/v1/forecast /api/v1/history") {
		all = append(all, attempt{method: "GET", path: page})
	}
	return all
}

func TestEachRouteWithEachKindOfToken(t *testing.T) {
	s, all := newService(t).start(), attempts()
	for _, route := range api.Routes(nil) {
		if !slices.ContainsFunc(all, func(a attempt) bool { return a.method == route.Method && a.route == route.Path }) {
			t.Errorf("%s %s is not tried", route.Method, route.Path)
		}
	}
	s.tokens["wrong"], s.tokens["dashboard"] = "drover_nobodys", dashboardToken
	// Whoever is permitted comes last, so that the others meet the orders that are to be lifted.
	callers := []string{"nobody", "wrong", "expired", "dashboard", "reader", "elsewhere", "stage-approver"}
	for _, a := range all {
		last := []string{"approver", "operator"}
		if a.permitted == "approver" {
			slices.Reverse(last)
		}
		for _, caller := range slices.Concat(callers, last) {
			s.try(a, caller)
		}
	}
	wantText(t, s.stored(), "No order is in force", "operator .*halt 4.17.9", "approver .*approve 4.17.9")
}

func (s *service) try(a attempt, caller string) {
	s.t.Helper()
	want := http.StatusOK
	switch {
	case caller == "nobody" || caller == "wrong" || caller == "expired":
		want = http.StatusUnauthorized
	case a.permitted != "" && a.permitted != caller:
		want = http.StatusForbidden
	}
	var headers []string
	if caller != "nobody" {
		headers = []string{"Authorization", "Bearer " + s.tokens[caller]}
	}
	if a.path == formPath {
		headers = append(headers, "Content-Type", formType)
	}
	before := s.stored()
	status, body := s.send(http.DefaultClient, a.method, a.path, a.body, headers...)
	if status != want {
		s.t.Errorf("%s %s %s by %s: got %d, want %d: %s", a.method, a.path, a.body, caller, status, want, body)
	}
	conforms(s.t, a.method, a.route, status, body)
	if after := s.stored(); status != http.StatusOK && after != before {
		s.t.Errorf("%s %s by %s was refused, and stored:\n%s", a.method, a.path, caller, after)
	}
}

func TestABadRequestStoresNothing(t *testing.T) {
	s := newService(t).start()
	before, operator := s.stored(), []string{"Authorization", "Bearer " + s.tokens["operator"]}
	for _, c := range []struct {
		query, body string
		status      int
		want        string
	}{
		{"", `{"kind": "freeze", "match": {"sector": ["prod"]}, "reason": "x"}`, 400, `unknown field ..sector`},
		{"", `{"kind": "freeze", "match": {"sectors": [""]}, "reason": "x"}`, 400, "blank"},
		{"?dryRun=true", haltBody, 400, "no parameter"},
		{"", `{"kind": "frieze", "reason": "x"}`, 400, "unknown"},
		{"", haltBody + haltBody, 400, "more follows"},
		{"", "", 400, "not an order"},
		{"", `{"reason": "` + strings.Repeat("x", api.MaxBody) + `"}`, 413, "too large"},
		{"", `{"kind": "resume", "version": "4.17.9"}`, 422, "halt"},
	} {
		status, body := s.send(http.DefaultClient, "POST", "/api/v1/orders"+c.query, c.body, operator...)
		if status != c.status {
			t.Errorf("%.80s: got %d, want %d: %s", c.body, status, c.status, body)
		}
		wantText(t, string(body), c.want)
		conforms(t, "POST", "/orders", status, body)
	}
	if status, _ := s.send(http.DefaultClient, "POST", "/api/v1/orders", haltBody, append(operator, "Sec-Fetch-Site", "cross-site")...); status != http.StatusForbidden {
		t.Errorf("another site's page got %d", status)
	}

	var statuses []int
	for len(statuses) < 200 && !slices.Contains(statuses, http.StatusTooManyRequests) {
		status, _ := s.send(http.DefaultClient, "DELETE", "/api/v1/orders/99", "", operator...)
		statuses = append(statuses, status)
	}
	if statuses[0] != http.StatusNotFound || !slices.Contains(statuses, http.StatusTooManyRequests) {
		t.Errorf("a flood got %v", statuses)
	}
	if after := s.stored(); after != before {
		t.Errorf("stored:\n%s", after)
	}
}

func TestTheUsersFileIsReadAgain(t *testing.T) {
	s := newService(t).start()
	text, err := os.ReadFile(s.users)
	must(t, err)
	for _, c := range []struct {
		file             string
		operator, reader int
	}{
		{strings.Replace(string(text), "[operator]", "[operater]", 1), 1, 0},
		{"users: [", 1, 1},
		{"\ufeff" + strings.ReplaceAll(string(text), "\n", "\r\n"), 0, 0},
	} {
		must(t, os.WriteFile(s.users, []byte(c.file), 0o600))
		s.run(c.operator, s.as("operator"), "upgrades orders")
		s.run(c.reader, s.as("reader"), "upgrades orders")
	}
	wantText(t, s.log.String(), `users.yml:4: there is no role ..operater.*operator`)
}

func TestOIDCSignsPeopleInAndIsTakenAsABearerToken(t *testing.T) {
	issuer, err := mockoidc.Run()
	must(t, err)
	t.Cleanup(func() { _ = issuer.Shutdown() })
	s := newService(t)
	issuer.FastForward(time.Until(s.sim.Now()))
	s.vars["DROVER_OIDC_CLIENT_SECRET"] = issuer.ClientSecret
	s.start("--oidc-issuer", issuer.Issuer(), "--oidc-client-id", issuer.ClientID)

	for _, c := range []struct {
		change jwt.MapClaims
		want   string
	}{
		{jwt.MapClaims{"exp": s.sim.Now().Add(-time.Minute).Unix()}, "has expired"},
		{jwt.MapClaims{"aud": "another-client"}, "not valid"},
		{jwt.MapClaims{"email_verified": false}, "not verified"},
		{jwt.MapClaims{"groups": []string{"interns"}}, "gives no role to lead@example.com"},
		// An entry with a token is not for whoever takes its name.
		{jwt.MapClaims{"groups": nil, "email": "approver"}, "gives no role"},
		{nil, ""},
	} {
		claims := jwt.MapClaims{"iss": issuer.Issuer(), "aud": issuer.ClientID, "sub": "7", "exp": s.sim.Now().Add(time.Hour).Unix(), "email": "lead@example.com", "groups": "sre-leads"}
		maps.Copy(claims, c.change)
		s.tokens["lead"], err = issuer.Keypair.SignJWT(claims)
		must(t, err)
		_, said := s.run(min(len(c.want), 1), s.as("lead"), "upgrades approve 4.17.9 --org shop --reason CHG-1")
		wantText(t, said, c.want)
	}
	wantText(t, s.stored(), "lead@example.com +approve 4.17.9")

	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	issuer.QueueUser(&mockoidc.MockUser{Subject: "8", Email: "intern@example.com", EmailVerified: true})
	if status, body := s.send(browser, "GET", "/history", ""); status != http.StatusForbidden {
		t.Errorf("someone with no role got %d: %s", status, body)
	}
	issuer.QueueUser(&mockoidc.MockUser{Subject: "9", Email: "second@example.com", EmailVerified: true, Groups: []string{"sre-leads"}})
	_, me := s.send(browser, "GET", "/sign-in?next=/api/v1/me", "")
	wantText(t, string(me), "second@example.com", "approver")
	if status, _ := s.send(browser, "GET", "/sign-in/callback?code=x&state=y", ""); status != http.StatusBadRequest {
		t.Errorf("a callback that nobody began got %d", status)
	}
	s.send(browser, "POST", "/sign-out", "")
	if status, _ := s.send(browser, "GET", "/api/v1/me", ""); status != http.StatusUnauthorized {
		t.Errorf("after signing out: %d", status)
	}
}
