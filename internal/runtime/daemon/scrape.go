package daemon

import (
	"bufio"
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Scrape holds the series of one scrape that grow with the fleet. A Prometheus registry takes
// kilobytes for each; here a series only points to strings that its job has anyway.
type Scrape struct {
	families map[string]*family
}

type family struct {
	help string
	// names are the labels, sorted, and places say where Add finds the value of each.
	names  []string
	places []int
	series []series
}

type series struct {
	labels []string
	value  float64
}

// Add adds a series of a gauge or, if the name ends in _total, of a counter. The labels are names and
// values in turn, with the same names in the same order for all of a metric. Of a repeat, the first counts.
func (s *Scrape) Add(name, help string, value float64, labels []string) {
	f := s.families[name]
	if f == nil {
		f = newFamily(help, labels)
		s.families[name] = f
	}
	values := make([]string, len(f.places))
	for i, place := range f.places {
		values[i] = LabelValue(labels[place])
	}
	f.series = append(f.series, series{values, value})
}

func newFamily(help string, labels []string) *family {
	f := &family{help: help}
	for place := 1; place < len(labels); place += 2 {
		f.places = append(f.places, place)
	}
	slices.SortFunc(f.places, func(a, b int) int { return cmp.Compare(labels[a-1], labels[b-1]) })
	for _, place := range f.places {
		f.names = append(f.names, labels[place-1])
	}
	return f
}

var (
	helpEscapes  = strings.NewReplacer(`\`, `\\`, "\n", `\n`)
	labelEscapes = strings.NewReplacer(`\`, `\\`, "\n", `\n`, `"`, `\"`)
)

// write gives Prometheus' text format, in the order of a registry. It lets go of each metric that it has written.
func (s *Scrape) write(w *bufio.Writer) error {
	for _, name := range slices.Sorted(maps.Keys(s.families)) {
		if err := s.families[name].write(w, name); err != nil {
			return err
		}
		delete(s.families, name)
	}
	return nil
}

func (f *family) write(w *bufio.Writer, name string) error {
	kind := "gauge"
	if strings.HasSuffix(name, "_total") {
		kind = "counter"
	}
	if _, err := w.WriteString("# HELP " + name + " " + helpEscapes.Replace(f.help) + "\n# TYPE " + name + " " + kind + "\n"); err != nil {
		return err
	}
	slices.SortStableFunc(f.series, func(a, b series) int { return slices.Compare(a.labels, b.labels) })
	distinct := slices.CompactFunc(f.series, func(a, b series) bool { return slices.Equal(a.labels, b.labels) })
	var line []byte
	for _, each := range distinct {
		line = f.appendLine(line[:0], name, each)
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	return nil
}

func (f *family) appendLine(line []byte, name string, s series) []byte {
	line = append(line, name...)
	before := byte('{')
	for i, value := range s.labels {
		line = append(line, before)
		line = append(line, f.names[i]...)
		line = append(line, `="`...)
		line = append(line, labelEscapes.Replace(value)...)
		line = append(line, '"')
		before = ','
	}
	if len(s.labels) > 0 {
		line = append(line, '}')
	}
	line = append(line, ' ')
	line = strconv.AppendFloat(line, s.value, 'g', -1, 64)
	return append(line, '\n')
}
