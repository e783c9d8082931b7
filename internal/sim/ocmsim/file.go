package ocmsim

import (
	"cmp"
	"path/filepath"
	"strconv"

	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
	"drover/internal/sim/capisim"
	"drover/internal/sim/openshiftsim"
)

// maxClusters bounds what the counts of a fleet file may add up to.
const maxClusters = 100_000

// ParseFleet reads a fleet file, and reports its mistakes with their lines.
func ParseFleet(filename string, data []byte) (Fleet, error) {
	var f Fleet
	if err := DecodeFleet(filename, data, &f, &f); err != nil {
		return Fleet{}, err
	}
	return f, nil
}

// DecodeFleet is ParseFleet for a file with further keys. It fills file, which points to a struct that embeds f.
func DecodeFleet(filename string, data []byte, file any, f *Fleet) error {
	node, err := yaml11.Parse(data)
	if err != nil {
		return yaml11.Problem(filename, err)
	}
	problems := yaml11.Decode(node, file, yaml11.Options{File: filename, Strict: true, Custom: notePos})
	if len(problems) == 0 {
		if err := f.readGraph(filepath.Dir(filename)); err != nil {
			return err
		}
		problems = f.expand()
		problems = append(problems, f.check()...)
	}
	for i, p := range problems {
		problems[i].File = cmp.Or(p.File, filename)
	}
	if len(problems) > 0 {
		return asError(problems)
	}
	return nil
}

// notePos records where an item was written, and leaves its decoding to the decoder.
func notePos(target any, _ *yaml11.Node, at yaml11.Place) (bool, error) {
	switch item := target.(type) {
	case *Account:
		item.Pos = at.Pos
	case *Organization:
		item.Pos = at.Pos
	case *Cluster:
		item.Pos = at.Pos
	case *openshiftsim.Cluster:
		item.Pos = at.Pos
	case *capisim.Management:
		item.Pos = at.Pos
	case *capisim.Cluster:
		item.Pos = at.Pos
	case *Release:
		item.Pos = at.Pos
	case *Gate:
		item.Pos = at.Pos
	case *AddonRelease:
		item.Pos = at.Pos
	case *Failure:
		item.Pos = at.Pos
	}
	return false, nil
}

// expand replaces each entry that has a count with its clusters.
func (f *Fleet) expand() problem.List {
	e := &expansion{room: maxClusters}
	for i, o := range f.Organizations {
		f.Organizations[i].Clusters = spellOut(e, o.Clusters, func(c *Cluster) counted { return counted{c.Pos, &c.Name, &c.Count} }, Cluster.clone)
	}
	f.OpenShift = spellOut(e, f.OpenShift, func(c *openshiftsim.Cluster) counted { return counted{c.Pos, &c.Name, &c.Count} }, openshiftsim.Cluster.Clone)
	for i, m := range f.ClusterAPI {
		f.ClusterAPI[i].Clusters = spellOut(e, m.Clusters, func(c *capisim.Cluster) counted { return counted{c.Pos, &c.Name, &c.Count} }, capisim.Cluster.Clone)
	}
	return e.problems
}

type expansion struct {
	room     int
	problems problem.List
}

// counted points into an entry of any kind.
type counted struct {
	pos   problem.Pos
	name  *string
	count *int
}

func spellOut[C any](e *expansion, entries []C, fields func(*C) counted, clone func(C) C) (clusters []C) {
	for _, entry := range entries {
		switch c := fields(&entry); {
		case *c.count == 0:
			clusters = append(clusters, entry)
		case *c.count < 0 || *c.count > e.room:
			e.problems = append(e.problems, problem.New(c.pos, "cluster "+*c.name, "counts must be positive and add up to at most %d", maxClusters))
		default:
			e.room -= *c.count
			for i := range *c.count {
				one := clone(entry)
				own := fields(&one)
				*own.name, *own.count = *c.name+"-"+strconv.Itoa(i+1), 0
				clusters = append(clusters, one)
			}
		}
	}
	return clusters
}
