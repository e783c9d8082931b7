//go:build unix

package bench_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"drover/internal/app/web"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
)

// BenchmarkFleetPage is the worst case: each request is the first after a pass, and a forecast is being worked out beside it.
func BenchmarkFleetPage(b *testing.B) {
	result := planned(b, 10000, false)
	dashboard := web.New(b.Context(), web.Config{Now: time.Now, Store: func() state.Store { return nil }, Upgrades: func() *upgrade.Result {
		fresh := *result
		fresh.Orgs = slices.Clone(result.Orgs)
		fresh.Orgs[0] = new(*result.Orgs[0])
		return &fresh
	}})
	size := 0
	for b.Loop() {
		page := httptest.NewRecorder()
		dashboard.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/", nil))
		if page.Code != http.StatusOK {
			b.Fatal(page.Body)
		}
		size = page.Body.Len()
	}
	b.ReportMetric(float64(size)/1024, "KiB")
}
