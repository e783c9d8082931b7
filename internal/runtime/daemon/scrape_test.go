package daemon

import (
	"compress/gzip"
	"io"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func scraped(h http.Handler, acceptEncoding string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
	request.Header.Set("Accept-Encoding", acceptEncoding)
	h.ServeHTTP(reply, request)
	return reply
}

func handlerOf(collect func(*Scrape)) http.Handler {
	m := &Metrics{Registry: prometheus.NewRegistry()}
	m.AddSource(collect)
	return m.Handler(slog.New(slog.DiscardHandler))
}

func TestScrapeWritesWhatTheLibraryWould(t *testing.T) {
	const help = "A \"metric\"\nwith a \\."
	values := map[string]float64{
		"": 0, "b": -1, "a": 0.07, `"q"`: 1.7724e9, "two\nlines": math.Inf(1), `back\n`: math.NaN(), "é} 1": 1e-7, "a,": math.Inf(-1),
	}
	gauges := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "m", Help: help}, []string{"zone", "name"})
	counter := prometheus.NewCounter(prometheus.CounterOpts{Name: "a_total", Help: help})
	counter.Add(3)
	for text, value := range values {
		gauges.WithLabelValues("z"+text, text).Set(value)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(gauges, counter)
	want := scraped(promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), "").Body.String()

	got := scraped(handlerOf(func(s *Scrape) {
		for text, value := range values {
			s.Add("m", help, value, []string{"zone", "z" + text, "name", text})
		}
		s.Add("a_total", help, 3, nil)
	}), "").Body.String()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestRepeatsAndInvalidTextBreakNoScrape(t *testing.T) {
	got := scraped(handlerOf(func(s *Scrape) {
		for i, name := range []string{"a\xff", "b", "a\xfe"} {
			s.Add("m", "A metric.", float64(i), []string{"name", name})
		}
	}), "").Body.String()
	if want := "gauge\nm{name=\"a\uFFFD\"} 0\nm{name=\"b\"} 1\n"; !strings.HasSuffix(got, want) {
		t.Errorf("got:\n%s", got)
	}
}

func TestScrapeIsCompressedOnlyOnRequest(t *testing.T) {
	h := handlerOf(func(s *Scrape) { s.Add("m", "A metric.", 1, nil) })
	for accept, want := range map[string]bool{"": false, "identity": false, "gzip;q=0": false, "gzip": true, "zstd, GZIP; q=0.5": true} {
		reply := scraped(h, accept)
		var body io.Reader = reply.Body
		zipped := reply.Header().Get("Content-Encoding") == "gzip"
		if zipped {
			var err error
			if body, err = gzip.NewReader(body); err != nil {
				t.Fatal(err)
			}
		}
		if text, err := io.ReadAll(body); err != nil || zipped != want || !strings.HasSuffix(string(text), "\nm 1\n") {
			t.Errorf("for %q: compressed %v, %q, %v", accept, zipped, text, err)
		}
	}
}
