// Package route finds ways through OpenShift's update graph. All of it is pure.
package route

import (
	"cmp"
	"maps"
	"slices"

	"drover/internal/lib/version"
)

// Risk is a known risk of an update.
type Risk struct {
	Name    string `json:"name"`
	Message string `json:"message,omitempty"`
	URL     string `json:"url,omitempty"`
}

// Edge is an update. One without risks is recommended.
type Edge struct {
	From, To version.Version
	// Risks are sorted by name.
	Risks []Risk
}

// RiskNames returns the names of its risks, sorted. It is never nil.
func (e Edge) RiskNames() []string {
	names := make([]string, len(e.Risks))
	for i, r := range e.Risks {
		names[i] = r.Name
	}
	return names
}

// Graph is releases, and the updates between them. It never changes once it is made.
type Graph struct {
	// releases are oldest first, and a node is an index into them.
	releases []version.Version
	nodes    map[string]int
	// out and in have each node's links, by the node at their other end.
	out, in [][]link
}

type link struct {
	node  int
	risks []Risk
}

// New returns the graph of these releases and edges. An edge that is given twice has the risks of both.
func New(releases []version.Version, edges []Edge) *Graph {
	known := map[string]version.Version{}
	for _, v := range releases {
		known[v.String()] = v
	}
	for _, e := range edges {
		known[e.From.String()], known[e.To.String()] = e.From, e.To
	}
	g := &Graph{releases: slices.SortedFunc(maps.Values(known), version.Version.Compare), nodes: make(map[string]int, len(known))}
	for i, v := range g.releases {
		g.nodes[v.String()] = i
	}

	g.out, g.in = make([][]link, len(known)), make([][]link, len(known))
	for _, e := range edges {
		from := g.nodes[e.From.String()]
		g.out[from] = append(g.out[from], link{g.nodes[e.To.String()], e.Risks})
	}
	for from := range g.out {
		g.out[from] = merged(g.out[from])
		for _, l := range g.out[from] {
			g.in[l.node] = append(g.in[l.node], link{from, l.risks})
		}
	}
	return g
}

// merged sorts links, and leaves one for each node.
func merged(links []link) (all []link) {
	slices.SortStableFunc(links, func(a, b link) int { return cmp.Compare(a.node, b.node) })
	for len(links) > 0 {
		one := link{node: links[0].node}
		for len(links) > 0 && links[0].node == one.node {
			one.risks = append(one.risks, links[0].risks...)
			links = links[1:]
		}
		slices.SortStableFunc(one.risks, func(a, b Risk) int { return cmp.Compare(a.Name, b.Name) })
		one.risks = slices.Clip(slices.CompactFunc(one.risks, func(a, b Risk) bool { return a.Name == b.Name }))
		all = append(all, one)
	}
	return all
}

// Join returns the graph of several channels together.
func Join(graphs ...*Graph) *Graph {
	if len(graphs) == 1 {
		return graphs[0]
	}
	var releases []version.Version
	var edges []Edge
	for _, g := range graphs {
		releases = append(releases, g.releases...)
		for _, v := range g.releases {
			edges = append(edges, g.From(v)...)
		}
	}
	return New(releases, edges)
}

// Releases returns them all, oldest first. They must not be changed.
func (g *Graph) Releases() []version.Version { return g.releases }

// Has reports whether the graph knows a release.
func (g *Graph) Has(v version.Version) bool {
	_, known := g.nodes[v.String()]
	return known
}

// From returns the updates from a release, the oldest target first.
func (g *Graph) From(v version.Version) (edges []Edge) {
	if node, known := g.nodes[v.String()]; known {
		for _, l := range g.out[node] {
			edges = append(edges, Edge{From: v, To: g.releases[l.node], Risks: l.risks})
		}
	}
	return edges
}

// Edge returns the update between two releases, if there is one.
func (g *Graph) Edge(from, to version.Version) (Edge, bool) {
	start, knowsStart := g.nodes[from.String()]
	end, knowsEnd := g.nodes[to.String()]
	if !knowsStart || !knowsEnd {
		return Edge{}, false
	}
	i, found := slices.BinarySearchFunc(g.out[start], end, func(l link, node int) int { return cmp.Compare(l.node, node) })
	if !found {
		return Edge{}, false
	}
	return Edge{From: from, To: to, Risks: g.out[start][i].risks}, true
}

// RiskNames returns the names of all its risks, sorted.
func (g *Graph) RiskNames() []string {
	names := map[string]bool{}
	for _, links := range g.out {
		for _, l := range links {
			for _, r := range l.risks {
				names[r.Name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}
