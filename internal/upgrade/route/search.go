package route

import (
	"slices"

	"drover/internal/lib/version"
)

// Terms say where routes lead, and what they may use.
type Terms struct {
	Goal version.Goal
	// Accepted are the names of the risks that close no edge. AnyRisk accepts all.
	Accepted []string
	AnyRisk  bool
	// Avoids, if set, reports the releases that no hop may end on.
	Avoids func(version.Version) bool
}

func (t Terms) accepts(risks []Risk) bool {
	return t.AnyRisk || !slices.ContainsFunc(risks, func(r Risk) bool { return !slices.Contains(t.Accepted, r.Name) })
}

// Routes are the best ways to one goal, from every release. The best has the fewest hops; among equals
// it has the highest last version, then the highest hop before that, and so on.
type Routes struct {
	graph *Graph
	terms Terms
	steps []step
}

// step is where a node stands. One that has no route is zero.
type step struct {
	// rank counts from 1, and orders nodes by how good a hop to them is.
	rank, hops, next int
}

// Toward searches backwards from the goal, one hop at a time. Nodes are visited in the order of
// their rank, so the first that leads back to a node is that node's best next hop.
func (g *Graph) Toward(terms Terms) *Routes {
	r := &Routes{graph: g, terms: terms, steps: make([]step, len(g.releases))}
	var queue []int
	reach := func(node, hops, next int) {
		queue = append(queue, node)
		r.steps[node] = step{rank: len(queue), hops: hops, next: next}
	}
	for node, v := range slices.Backward(g.releases) {
		if terms.Goal.Place(v) == 0 {
			reach(node, 0, node)
		}
	}
	for i := 0; i < len(queue); i++ {
		node := queue[i]
		if terms.Avoids != nil && terms.Avoids(g.releases[node]) {
			continue
		}
		for _, l := range slices.Backward(g.in[node]) {
			// An edge to an older release is no upgrade.
			if l.node < node && r.steps[l.node].rank == 0 && terms.accepts(l.risks) {
				reach(l.node, r.steps[node].hops+1, node)
			}
		}
	}
	return r
}

func (r *Routes) step(v version.Version) step {
	if node, known := r.graph.nodes[v.String()]; known {
		return r.steps[node]
	}
	return step{}
}

// Hops returns how many are left from a release, and whether there is a route at all.
func (r *Routes) Hops(from version.Version) (int, bool) {
	if r.terms.Goal.Place(from) == 0 {
		return 0, true
	}
	s := r.step(from)
	return s.hops, s.rank > 0
}

// Rank orders the releases that have a route as next hops: the lower, the better. It is 0 for the others.
func (r *Routes) Rank(v version.Version) int { return r.step(v).rank }

// From returns the route from a release, and whether there is one.
func (r *Routes) From(v version.Version) (route []Edge, found bool) {
	hops, found := r.Hops(v)
	for range hops {
		edge, _ := r.graph.Edge(v, r.graph.releases[r.step(v).next])
		route, v = append(route, edge), edge.To
	}
	return route, found
}

// Open reports whether there is an edge between two releases whose risks are all accepted.
func (r *Routes) Open(from, to version.Version) bool {
	edge, exists := r.graph.Edge(from, to)
	return exists && r.terms.accepts(edge.Risks)
}
