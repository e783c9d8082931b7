package job

import (
	"testing"

	"github.com/prometheus/client_golang/prometheus"
)

func TestRepeatsAndInvalidTextBreakNoScrape(t *testing.T) {
	out := make(chan prometheus.Metric, 3)
	s := &scrape{out: out, descs: map[string]*prometheus.Desc{}, sent: map[string]bool{}}
	for _, name := range []string{"a\xff", "a\xfe", "b"} {
		s.add(family{"m", "A metric."}, 1, labels{"name", name})
	}
	if len(out) != 2 {
		t.Errorf("%d series, want 2", len(out))
	}
}
