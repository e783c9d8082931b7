package daemon

import (
	"bufio"
	"compress/gzip"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/prometheus/common/expfmt"
)

// AddSource has collect called for each scrape. Its metrics must have other names than those of the registry.
func (m *Metrics) AddSource(collect func(*Scrape)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sources = append(m.sources, collect)
}

// Handler serves the metrics in Prometheus' text format, and writes them as it goes.
func (m *Metrics) Handler(log *slog.Logger) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
		w.Header().Set("Vary", "Accept-Encoding")
		var body io.Writer = w
		if acceptsGzip(r.Header) {
			w.Header().Set("Content-Encoding", "gzip")
			zipped := gzip.NewWriter(w)
			defer zipped.Close()
			body = zipped
		}
		if err := m.write(body, log); err != nil {
			log.Warn("send the metrics", "error", err)
		}
	})
}

func (m *Metrics) write(body io.Writer, log *slog.Logger) error {
	// One collector's failure leaves the series of the others.
	registered, err := m.Gather()
	if err != nil {
		log.Warn("gather the metrics", "error", err)
	}
	m.mu.Lock()
	sources := m.sources
	m.mu.Unlock()
	scrape := &Scrape{families: map[string]*family{}}
	for _, collect := range sources {
		collect(scrape)
	}

	w := bufio.NewWriterSize(body, 32<<10)
	if err := scrape.write(w); err != nil {
		return err
	}
	for _, f := range registered {
		if _, err := expfmt.MetricFamilyToText(w, f); err != nil {
			return err
		}
	}
	return w.Flush()
}

func acceptsGzip(request http.Header) bool {
	for offer := range strings.SplitSeq(strings.Join(request.Values("Accept-Encoding"), ","), ",") {
		if coding, params, _ := mime.ParseMediaType(offer); coding == "gzip" {
			weight, err := strconv.ParseFloat(params["q"], 64)
			return err != nil || weight > 0
		}
	}
	return false
}
