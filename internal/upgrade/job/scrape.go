package job

import (
	"strings"

	"drover/internal/runtime/daemon"
)

// family is a metric's name and meaning.
type family struct {
	name, help string
}

// scrape turns results into series. Two clusters can share an external id, and two
// add-ons a version; of such a repeat, the first one counts.
type scrape struct {
	out *daemon.Scrape
	// sums are the series that are still being added up.
	sums map[string]*series
	// joined is used again for each series, to spare the garbage collector.
	joined labels
}

type series struct {
	family family
	labels labels
	value  float64
}

// labels are names and values in turn.
type labels []string

func (l labels) and(more ...string) labels { return append(l[:len(l):len(l)], more...) }

// add sends one series, with the labels of l and more. A family's labels must always have the same names in the same order.
func (s *scrape) add(f family, value float64, l labels, more ...string) {
	s.joined = append(append(s.joined[:0], l...), more...)
	s.out.Add(f.name, f.help, value, s.joined)
}

// sum adds to a series that several rollouts share, as the streams of a fleet do.
func (s *scrape) sum(f family, value float64, l labels) {
	// No valid UTF-8 holds this byte.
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
