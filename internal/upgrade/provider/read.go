package provider

import (
	"slices"
	"sync/atomic"

	"drover/internal/lib/parallel"
	"drover/internal/lib/version"
)

// sideBySide bounds the goroutines of one read; each client bounds its own requests. It is so high
// that the clusters of a large fleet which do not answer are all waited for at once.
const sideBySide = 192

// Progress counts the reads of a pass. It is safe for concurrent use.
type Progress struct {
	// Report, if set, is told of each read that ends; total grows.
	Report func(done, total int)

	done, total atomic.Int64
}

// Each reads the items side by side.
func Each[T any](p *Progress, items []T, read func(T)) {
	p.total.Add(int64(len(items)))
	parallel.Each(sideBySide, items, func(_ int, item T) {
		read(item)
		if done := p.done.Add(1); p.Report != nil {
			p.Report(int(done), int(p.total.Load()))
		}
	})
}

// Versions parses each text once, so that a fleet shares its few versions. It is not safe for concurrent use.
type Versions map[string]version.Version

// Parse returns the unknown version for what is none.
func (vs Versions) Parse(text string) version.Version {
	v, ok := vs[text]
	if !ok {
		v, _ = version.Parse(text)
		vs[text] = v
	}
	return v
}

// Above returns the versions that are newer than current, oldest first.
func (vs Versions) Above(current version.Version, texts []string) []version.Version {
	var newer []version.Version
	for _, text := range texts {
		if v := vs.Parse(text); current.Less(v) && !current.IsZero() {
			newer = append(newer, v)
		}
	}
	slices.SortFunc(newer, version.Version.Compare)
	return slices.CompactFunc(newer, version.Version.Equal)
}
