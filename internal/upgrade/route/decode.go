package route

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"drover/internal/lib/version"
)

// The limits of one graph. A real one has about 200 releases and 10,000 edges, in 1 MiB.
const (
	MaxBytes    = 64 << 20
	maxReleases = 20_000
	maxEdges    = 2_000_000
)

// document is a graph as the update service gives it.
type document struct {
	Nodes []struct {
		Version string `json:"version"`
	} `json:"nodes"`
	Edges            [][]int32 `json:"edges"`
	ConditionalEdges []struct {
		Edges []struct {
			From string `json:"from"`
			To   string `json:"to"`
		} `json:"edges"`
		Risks []Risk `json:"risks"`
	} `json:"conditionalEdges"`
}

// Decode reads one channel's graph, in the format of the update service.
func Decode(text []byte) (*Graph, error) {
	var doc document
	if err := json.Unmarshal(text, &doc); err != nil {
		return nil, notJSON(err, len(text))
	}
	switch {
	case doc.Nodes == nil:
		return nil, errors.New(`it has no "nodes", so it is no update graph`)
	case len(doc.Nodes) > maxReleases:
		return nil, fmt.Errorf("it has %d releases, and the limit is %d", len(doc.Nodes), maxReleases)
	case doc.size() > maxEdges:
		return nil, fmt.Errorf("it has more than %d edges and risks on edges", maxEdges)
	}

	releases := make([]version.Version, len(doc.Nodes))
	for i, node := range doc.Nodes {
		v, err := version.Parse(node.Version)
		if err != nil {
			return nil, fmt.Errorf("nodes[%d]: %w", i, err)
		}
		releases[i] = v
	}
	recommended, err := doc.recommended(releases)
	if err != nil {
		return nil, err
	}
	conditional, err := doc.conditional(releases)
	if err != nil {
		return nil, err
	}

	g := New(releases, slices.Concat(recommended, conditional))
	if v, found := g.cycle(); found {
		return nil, fmt.Errorf("its edges have a cycle through %s", v)
	}
	return g, nil
}

func notJSON(err error, size int) error {
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		if syntax.Offset >= int64(size) {
			return fmt.Errorf("it is cut off after %d bytes", size)
		}
		return fmt.Errorf("it is not JSON: %w at byte %d", err, syntax.Offset)
	}
	if kind, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return fmt.Errorf("it is no update graph: %q has an unexpected %s at byte %d", kind.Field, kind.Value, kind.Offset)
	}
	return err
}

// size counts an edge once for each of its risks, as a group can multiply them.
func (d document) size() int {
	n := len(d.Edges)
	for _, group := range d.ConditionalEdges {
		n += len(group.Edges) * max(len(group.Risks), 1)
	}
	return n
}

func (d document) recommended(releases []version.Version) ([]Edge, error) {
	edges := make([]Edge, len(d.Edges))
	for i, ends := range d.Edges {
		if len(ends) != 2 {
			return nil, fmt.Errorf("edges[%d] is not a pair of indexes", i)
		}
		for _, index := range ends {
			if index < 0 || int(index) >= len(releases) {
				return nil, fmt.Errorf("edges[%d] has the index %d, which is out of range for %d nodes", i, index, len(releases))
			}
		}
		edges[i] = Edge{From: releases[ends[0]], To: releases[ends[1]]}
	}
	return edges, nil
}

func (d document) conditional(releases []version.Version) (edges []Edge, err error) {
	byName := make(map[string]version.Version, len(releases))
	for i, node := range d.Nodes {
		byName[node.Version] = releases[i]
	}
	for i, group := range d.ConditionalEdges {
		// Without a name, such an edge would pass for a recommended one.
		if len(group.Risks) == 0 || slices.ContainsFunc(group.Risks, func(r Risk) bool { return r.Name == "" }) {
			return nil, fmt.Errorf("conditionalEdges[%d] does not name its risks", i)
		}
		for _, e := range group.Edges {
			// As on a cluster, an edge counts only between releases of the channel.
			if from, to := byName[e.From], byName[e.To]; !from.IsZero() && !to.IsZero() {
				edges = append(edges, Edge{From: from, To: to, Risks: group.Risks})
			}
		}
	}
	return edges, nil
}

// cycle returns a release that leads back to itself, if there is one.
func (g *Graph) cycle() (version.Version, bool) {
	// Take away each node that nothing leads to. Those that stay are on a cycle, or behind one.
	incoming := make([]int, len(g.releases))
	var free []int
	for node, links := range g.in {
		incoming[node] = len(links)
		if len(links) == 0 {
			free = append(free, node)
		}
	}
	for i := 0; i < len(free); i++ {
		for _, l := range g.out[free[i]] {
			incoming[l.node]--
			if incoming[l.node] == 0 {
				free = append(free, l.node)
			}
		}
	}
	node := slices.IndexFunc(incoming, func(n int) bool { return n > 0 })
	if node < 0 {
		return version.Version{}, false
	}

	visited := map[int]bool{}
	for !visited[node] {
		visited[node] = true
		back := slices.IndexFunc(g.in[node], func(l link) bool { return incoming[l.node] > 0 })
		node = g.in[node][back].node
	}
	return g.releases[node], true
}
