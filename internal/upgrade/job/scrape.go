package job

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"drover/internal/runtime/daemon"
)

// family is a metric's name and meaning.
type family struct {
	name, help string
}

// scrape sends each series once. Two clusters can share an external id, and two
// add-ons a version; Prometheus would refuse the repeat, so the first one counts.
type scrape struct {
	out   chan<- prometheus.Metric
	descs map[string]*prometheus.Desc
	sent  map[string]bool
	// sums are the series that are still being added up.
	sums map[string]*series
}

type series struct {
	family family
	labels labels
	value  float64
}

// labels are names and values in turn.
type labels []string

func (l labels) and(more ...string) labels { return append(l[:len(l):len(l)], more...) }

// add sends one series. A family's labels must always have the same names in the same order.
func (s *scrape) add(f family, value float64, l labels) {
	var names, values []string
	for i := 0; i < len(l); i += 2 {
		names, values = append(names, l[i]), append(values, daemon.LabelValue(l[i+1]))
	}
	// No valid UTF-8 holds this byte.
	key := f.name + "\xff" + strings.Join(values, "\xff")
	if s.sent[key] {
		return
	}
	s.sent[key] = true
	if s.descs[f.name] == nil {
		s.descs[f.name] = prometheus.NewDesc(f.name, f.help, names, nil)
	}
	kind := prometheus.GaugeValue
	if strings.HasSuffix(f.name, "_total") {
		kind = prometheus.CounterValue
	}
	s.out <- prometheus.MustNewConstMetric(s.descs[f.name], kind, value, values...)
}

// sum adds to a series that several rollouts share, as the streams of a fleet do.
func (s *scrape) sum(f family, value float64, l labels) {
	key := f.name + "\xff" + strings.Join(l, "\xff")
	if s.sums[key] == nil {
		s.sums[key] = &series{family: f, labels: l}
	}
	s.sums[key].value += value
}

func (s *scrape) sendSums() {
	for _, total := range s.sums {
		s.add(total.family, total.value, total.labels)
	}
	clear(s.sums)
}
