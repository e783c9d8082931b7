package ocmsim

import (
	"cmp"
	"strconv"

	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

// maxClusters bounds what the counts of a fleet file may add up to.
const maxClusters = 100_000

// ParseFleet reads a fleet file, and reports its mistakes with their lines.
func ParseFleet(filename string, data []byte) (Fleet, error) {
	node, err := yaml11.Parse(data)
	if err != nil {
		return Fleet{}, yaml11.Problem(filename, err)
	}
	var f Fleet
	problems := yaml11.Decode(node, &f, yaml11.Options{File: filename, Strict: true, Custom: notePos})
	if len(problems) == 0 {
		problems = append(f.expand(), f.check()...)
	}
	for i, p := range problems {
		problems[i].File = cmp.Or(p.File, filename)
	}
	if len(problems) > 0 {
		return Fleet{}, asError(problems)
	}
	return f, nil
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
func (f Fleet) expand() (problems problem.List) {
	room := maxClusters
	for i, o := range f.Organizations {
		var clusters []Cluster
		for _, c := range o.Clusters {
			switch {
			case c.Count == 0:
				clusters = append(clusters, c)
			case c.Count < 0 || c.Count > room:
				problems = append(problems, problem.New(c.Pos, "cluster "+c.Name, "counts must be positive and add up to at most %d", maxClusters))
			default:
				room -= c.Count
				clusters = append(clusters, c.numbered()...)
			}
		}
		f.Organizations[i].Clusters = clusters
	}
	return problems
}

func (c Cluster) numbered() []Cluster {
	copies := make([]Cluster, c.Count)
	for i := range copies {
		copies[i] = c.clone()
		copies[i].Name, copies[i].Count = c.Name+"-"+strconv.Itoa(i+1), 0
	}
	return copies
}
