package web_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"drover/internal/sim/testenv"
)

type browser struct {
	t    *testing.T
	ctx  context.Context
	base string
}

func newBrowser(t *testing.T, dashboard http.Handler) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.NoSandbox,
		chromedp.WSURLReadTimeout(time.Minute), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true))
	server := httptest.NewServer(dashboard)
	t.Cleanup(server.Close)
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	return browser{t, ctx, server.URL}
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, actions...))
}

// leadsOn does something that loads another page.
func (b browser) leadsOn(action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, action)
	must(b.t, err)
	b.do(chromedp.WaitReady(chromedp.CSS("footer")))
}

func (b browser) eval(script string) string {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")"))
	must(b.t, err)
	return result
}

func (b browser) want(script, want string) {
	b.t.Helper()
	if got := b.eval(script); !strings.Contains(got, want) {
		b.t.Errorf("on %s, %s is %.300q; want %q", b.eval("location.href"), script, got, want)
	}
}

func TestInABrowser(t *testing.T) {
	b := newBrowser(t, dashboard(t))
	for _, width := range []int64{1280, 375} {
		for path, texts := range map[string][]string{
			"/?sector=stage":          {hostileName, hostileReason, "2.33 of 7 cluster-days"},
			"/forecast":               {hostileName, "waits for a freeze that lasts until"},
			"/history":                {hostileName, hostileReason},
			"/deploys":                {hostileName, "quay.io/shop/web:abc1234"},
			"/clusters/org-shop/odd":  {hostileName, "finished"},
			"/clusters/shop/prod-000": {hostileReason, "drover upgrades lift 1"},
		} {
			b.do(chromedp.EmulateViewport(width, 800), chromedp.Navigate(b.base+path))
			for _, text := range texts {
				b.want("document.body.textContent", text)
			}
			b.want("document.querySelector('script, #injected, main img') === null && document.title.endsWith('drover')", "true")
			b.want(fmt.Sprintf("document.documentElement.scrollWidth <= %d", width), "true")
			b.want("performance.getEntriesByType('resource').every(r => r.name.startsWith(location.origin))", "true")
			b.want("[...document.querySelectorAll('input:not([type=hidden]), select')].every(f => f.labels.length)", "true")
		}
	}

	// By keyboard alone: skip the header, search, and open the cluster.
	b.do(chromedp.Navigate(b.base+"/?theme=dark"), chromedp.KeyEvent(kb.Tab))
	b.want("document.activeElement.textContent", "Skip to the content")
	b.want("document.querySelectorAll('tbody tr').length", "100")
	dark := b.eval("getComputedStyle(document.body).backgroundColor")
	tabTo := func(condition string) {
		for n := 0; b.eval(condition) != "true"; n++ {
			b.do(chromedp.KeyEvent(kb.Tab))
			if n > 60 {
				t.Fatalf("Tab never reaches %s", condition)
			}
		}
	}
	tabTo("document.activeElement.name == 'q'")
	b.leadsOn(chromedp.KeyEvent("onerror" + kb.Enter))
	b.want("location.search", "theme=dark&q=onerror")
	tabTo("document.activeElement.closest('tbody') != null")
	b.leadsOn(chromedp.KeyEvent(kb.Enter))
	b.want("document.querySelector('h1').textContent", hostileName)
	b.want("getComputedStyle(document.body).backgroundColor", dark)

	b.do(chromedp.Navigate(b.base + "/?theme=light"))
	b.want(fmt.Sprintf("getComputedStyle(document.body).backgroundColor != %q", dark), "true")
	b.leadsOn(chromedp.Click(chromedp.CSS("a[rel=next]")))
	b.want("document.querySelector('.pager').textContent", "101 to 120 of 120")
}
