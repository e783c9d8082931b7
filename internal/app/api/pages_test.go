package api_test

import (
	"context"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/oauth2-proxy/mockoidc"

	"drover/internal/sim/testenv"
)

const (
	formPath = "/orders/new"
	formType = "application/x-www-form-urlencoded"
	markup   = `"><b id=injected>CHG-1</b>`
)

func (s *service) page(caller, path string) string {
	s.t.Helper()
	_, body := s.send(http.DefaultClient, "GET", path, "", "Authorization", "Bearer "+s.tokens[caller])
	return string(body)
}

func (s *service) post(caller, form string, headers ...string) (int, string) {
	s.t.Helper()
	status, body := s.send(http.DefaultClient, "POST", formPath, form, append(headers, "Authorization", "Bearer "+s.tokens[caller], "Content-Type", formType)...)
	return status, string(body)
}

// previewed returns a preview, and what its button to confirm sends.
func (s *service) previewed(caller, form string) (page, confirmation string) {
	s.t.Helper()
	status, page := s.post(caller, form)
	if status != http.StatusOK {
		s.t.Fatalf("the preview of %s got %d: %s", form, status, page)
	}
	values := url.Values{"step": {"confirm"}}
	for _, field := range regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		values.Set(field[1], html.UnescapeString(field[2]))
	}
	return page, values.Encode()
}

func (s *service) order(caller, form string) (preview, result string) {
	s.t.Helper()
	preview, confirmation := s.previewed(caller, form)
	status, result := s.post(caller, confirmation)
	if status != http.StatusOK {
		s.t.Fatalf("%s got %d: %s", form, status, result)
	}
	return preview, result
}

func TestEachOrderFromThePages(t *testing.T) {
	s := newService(t).start()
	wantText(t, s.page("approver", "/api/v1/waiting"), `"complete":true`, `"reason":"approval"`, `"Soak"`, `"nobody yet"`, `"sectors":\["prod"\]`)
	wantText(t, s.page("operator", "/waiting"), "Signed in as.*operator", "You lack the role approver")
	wantText(t, s.page("elsewhere", formPath+"?kind=freeze"), `name="org" value="lab"`)
	wantText(t, s.page("reader", "/waiting?org=shpo"), "no organization or fleet")
	s.tokens["dashboard"] = dashboardToken
	wantText(t, s.page("dashboard", "/clusters/shop/prod-1"), `only reads.*href="/sign-in\?next=`)
	wantText(t, s.page("dashboard", "/sign-in"), "give a token")

	preview, _ := s.order("approver", "kind=approve&version=4.17&org=shop&reason=CHG-1")
	wantText(t, preview, "It changes 2 clusters", "4.17.9 needs an approval")
	s.waitFor("the bookings", func() bool { return s.booked() == 2 })

	_, result := s.order("operator", "kind=halt&version=4.17.9&sector=prod&reason=Broken")
	wantText(t, result, "Order 2 is in force", "prod-1.*done.*4.17.9")
	s.waitFor("the halt on the list", func() bool { return strings.Contains(s.page("operator", "/waiting"), "Resume 4.17.9") })
	wantText(t, s.page("operator", "/"), `href="/orders/new\?kind=resume&amp;sector=prod&amp;version=4.17.9"`)
	s.order("operator", "kind=resume&version=4.17.9&sector=prod&reason=Mended")
	s.order("operator", "kind=skip&cluster=prod-1,+prod-2&until=3d&reason=Restore")

	_, freeze := s.previewed("operator", "kind=freeze&until=12h&minorOnly=on&reason=Sale")
	var clicks sync.WaitGroup
	for range 3 {
		clicks.Go(func() {
			_, page := s.post("operator", freeze)
			wantText(t, page, "Order 5 is in force")
		})
	}
	clicks.Wait()
	s.sim.Advance(time.Minute)
	_, result = s.post("operator", freeze)
	wantText(t, result, "Order 5 is in force", "freeze minor upgrades for the whole fleet until 2027-01-04 20:30")
	wantText(t, s.page("operator", "/orders"), "Lift order 5", "ended by order 3")
	_, result = s.order("operator", "kind=lift&id=5&reason=Over")
	wantText(t, result, "Order 5 is lifted")
	_, result = s.post("operator", freeze)
	wantText(t, result, "no longer in force")
	if stored := s.stored(); strings.Count(stored, "Sale") != 1 {
		t.Errorf("the freeze is not in the journal once:\n%s", stored)
	}
}

func TestAFormWithASlipStoresNothing(t *testing.T) {
	s := newService(t).start()
	before := s.stored()
	for _, c := range []struct {
		form   string
		status int
		want   string
	}{
		{"kind=freeze&reason=Sale", 200, "Nothing is stored yet"},
		{"kind=freeze&reason=Sale&step=confirm", 400, "from its preview"},
		{"kind=freeze&reason=+", 400, "give a reason"},
		{"kind=freeze&reason=Sale&sector=prdo", 422, `(?s)prdo.*value="Sale"`},
		{"kind=freeze&reason=Sale&sector=,", 400, "blank"},
		{"kind=freeze&reason=Sale&until=soon", 400, "neither a duration"},
		{"kind=freeze&reason=Sale&until=2020-01-01", 400, "has passed"},
		{"kind=skip&reason=x&cluster=prod-1", 400, "must end"},
		{"kind=halt&reason=x&version=4.17", 400, "4.17"},
		{"kind=halt&reason=x&version=4.17.99", 200, "Warning:.*4.17.99"},
		{"kind=resume&reason=x&version=4.17.9", 422, "not halted"},
		{"kind=lift&reason=x&id=7", 404, "7"},
		{"kind=frieze&reason=x", 400, "no order"},
		{"kind=freeze&reason=" + strings.Repeat("x", 64<<10), 413, "too large"},
	} {
		status, page := s.post("operator", c.form)
		if status != c.status {
			t.Errorf("%.60s: got %d, want %d", c.form, status, c.status)
		}
		wantText(t, page, c.want)
	}
	_, confirmation := s.previewed("operator", "kind=freeze&reason=Sale")
	for _, header := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://other.example"}} {
		if status, _ := s.post("operator", confirmation, header...); status != http.StatusForbidden {
			t.Errorf("with %v: got %d", header, status)
		}
	}
	s.page("operator", formPath+"?"+confirmation)
	if after := s.stored(); after != before {
		t.Errorf("stored:\n%s", after)
	}
}

func TestAPersonSignsInAndApprovesInABrowser(t *testing.T) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.NoSandbox,
		chromedp.WSURLReadTimeout(time.Minute), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true))
	issuer, err := mockoidc.Run()
	must(t, err)
	t.Cleanup(func() { _ = issuer.Shutdown() })
	s := newService(t)
	issuer.FastForward(time.Until(s.sim.Now()))
	issuer.QueueUser(&mockoidc.MockUser{Subject: "7", Email: "lead@example.com", EmailVerified: true, Groups: []string{"sre-leads"}})
	s.vars["DROVER_OIDC_CLIENT_SECRET"] = issuer.ClientSecret
	s.start("--oidc-issuer", issuer.Issuer(), "--oidc-client-id", issuer.ClientID)

	ctx, stop := context.WithTimeout(context.Background(), 2*time.Minute)
	defer stop()
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	defer stop()
	ctx, stop = chromedp.NewContext(ctx)
	defer stop()
	read := func(script string) string {
		t.Helper()
		text, err := chromedp.Run(ctx, chromedp.Evaluate[string]("String("+script+")"))
		must(t, err)
		return text
	}
	click := func(selector string, texts ...string) {
		t.Helper()
		_, err := chromedp.RunResponse(ctx, chromedp.Click(chromedp.CSS(selector)))
		must(t, err)
		must(t, chromedp.Do(ctx, chromedp.WaitReady(chromedp.CSS("body"))))
		wantText(t, read("document.body.innerText"), texts...)
		wantText(t, read("!document.querySelector('#injected, meta[http-equiv]') && document.documentElement.scrollWidth <= 390"), "true")
	}

	must(t, chromedp.Do(ctx, chromedp.EmulateViewport(390, 800), chromedp.Navigate(s.url+"/waiting?refresh=600")))
	wantText(t, read("document.body.innerText"), "Signed in as lead@example.com", "4.17.9 needs an approval", "prod-1, prod-2")
	click(".matter .act", "An approval lets")
	wantText(t, read("document.querySelector('[name=sector]').value"), "^prod$")
	must(t, chromedp.Do(ctx, chromedp.Focus(chromedp.CSS("[name=reason]")), chromedp.KeyEvent(markup)))
	click("[value=preview]", "approve 4.17.9 for org shop, sector prod", "It changes 2 clusters", markup)
	if s.booked() > 0 {
		t.Error("the preview has booked")
	}
	click("[value=confirm]", "Order 1 is in force", markup)
	s.waitFor("the bookings", func() bool { return s.booked() == 2 })
	wantText(t, s.stored(), "order-given.*lead@example.com|lead@example.com.*order-given")
	click("nav a[href^='/orders']", `lead@example.com \(verified\)`, markup)
	click(".person button", "You are signed out")
}

func TestAFormMayNotBeFramed(t *testing.T) {
	s := newService(t).start()
	r, err := http.NewRequestWithContext(t.Context(), "GET", s.url+formPath+"?kind=freeze", nil)
	must(t, err)
	r.SetBasicAuth("", s.tokens["operator"])
	answer, err := http.DefaultClient.Do(r)
	must(t, err)
	defer answer.Body.Close()
	wantText(t, strings.Join(answer.Header.Values("Content-Security-Policy"), ","), "default-src 'none'", "frame-ancestors 'none'")
}
