package ocmsim

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
	"drover/internal/sim/graphsim"
	"drover/internal/sim/openshiftsim"
	"drover/internal/sim/world"
)

// graphPath is the update service.
const graphPath = "/graph"

// readGraph reads the files that a fleet file in dir names.
func (f *Fleet) readGraph(dir string) error {
	graph, graphErr := readBeside(dir, "graph", f.GraphFile, graphsim.Read)
	history, historyErr := readBeside(dir, "graphHistory", f.HistoryFile, graphsim.ReadHistory)
	f.Graph = graph.With(history)
	return errors.Join(graphErr, historyErr)
}

func readBeside(dir, key string, named yaml11.Located[string], read func(string) (graphsim.Graph, error)) (graphsim.Graph, error) {
	path := named.Value
	if path == "" {
		return graphsim.Graph{}, nil
	}
	if strings.Contains(path, "://") {
		return graphsim.Graph{}, problem.New(named.Pos, key, "it must be a path, since the simulator asks no service")
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return graphsim.Graph{}, problem.New(named.Pos, key, "there is no %s", path)
	}
	return read(path)
}

// addGraph lets offers follow a graph as it changes.
func (s *Sim) addGraph(g graphsim.Graph) {
	if len(g.Releases) == 0 {
		return
	}
	s.graph.edges = map[channel]map[string][]graphsim.Edge{}
	for _, r := range g.Releases {
		s.addRelease(Release{Version: r.Version, At: r.Since, Channels: []string{r.Channel}})
	}
	for _, e := range g.Edges {
		c, _ := parseChannel(e.Channel)
		if s.graph.edges[c] == nil {
			s.graph.edges[c] = map[string][]graphsim.Edge{}
		}
		s.graph.edges[c][e.From] = append(s.graph.edges[c][e.From], e)
	}
	for _, at := range g.Changes() {
		s.at(at, func() {
			s.graph.forget()
			// A client that books an edge which has just gone has lost a race.
			for _, c := range s.clusters {
				c.stale = true
			}
		})
	}
}

// edgesFrom returns the updates from a version in a channel, at present. Without a graph, each hop is a recommended one.
func (g graph) edgesFrom(c channel, from string) (edges []graphsim.Edge) {
	if g.edges != nil {
		now := g.now()
		return slices.DeleteFunc(slices.Clone(g.edges[c][from]), func(e graphsim.Edge) bool { return !e.Stands(now) })
	}
	start := parsed(from)
	for _, v := range g.channels[c] {
		if oneHop(start, v) {
			edges = append(edges, graphsim.Edge{From: from, To: v.String()})
		}
	}
	return edges
}

// add offers the ends of edges.
func (o *offer) add(edges []graphsim.Edge) {
	for _, e := range edges {
		o.updates = append(o.updates, e.To)
		for _, r := range e.Risks {
			if !slices.ContainsFunc(o.risks[e.To], func(known world.Risk) bool { return known.Name == r.Name }) {
				o.risks[e.To] = append(o.risks[e.To], r)
			}
		}
	}
}

// GraphTransport answers every request in process as the update service, whatever its host and path.
func (s *Sim) GraphTransport() http.RoundTripper { return graphTransport{s} }

type graphTransport struct{ sim *Sim }

func (t graphTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = graphPath, ""
	return t.sim.Transport().RoundTrip(r)
}

// serveGraph needs no token. Like the real service, it answers for a channel that it lacks with an empty graph.
func (s *Sim) serveGraph(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Query().Get("channel")
	if name == "" {
		missing := map[string]string{"kind": "missing_params", "value": "the query needs a channel, such as ?channel=stable-4.17"}
		(&reply{status: http.StatusBadRequest, body: missing}).write(w)
		return
	}
	w.Header().Set("Date", s.date().Format(http.TimeFormat))
	w.Header().Set("Content-Type", "application/json")
	// A failed write means that the client has gone, and there is nobody to tell.
	_, _ = w.Write(s.graphOf(name))
}

func (s *Sim) graphOf(name string) []byte {
	c, valid := parseChannel(name)
	if !valid {
		return graphsim.Encode(nil, nil)
	}
	defer s.lock()()
	if text := s.graph.served[c]; text != nil {
		return text
	}
	var nodes []graphsim.Node
	var edges []graphsim.Edge
	for _, v := range s.nodesOf(c) {
		channels := s.graph.offer(position{version: v, channel: name}).channels
		nodes = append(nodes, graphsim.Node{Version: v, Image: openshiftsim.Image(v), Channels: strings.Join(channels, ",")})
		edges = append(edges, s.graph.edgesFrom(c, v)...)
	}
	text := graphsim.Encode(nodes, edges)
	if len(nodes) > 0 {
		s.graph.served[c] = text
	}
	return text
}

// nodesOf returns the releases of a channel, in text order. Without a graph, a cluster may start on a version
// that no release names, and is offered upgrades all the same.
func (s *Sim) nodesOf(c channel) []string {
	nodes := map[string]bool{}
	for _, v := range s.graph.channels[c] {
		nodes[v.String()] = true
	}
	for at := range s.graph.starts {
		if s.graph.edges == nil && (at.channel == c.String() || len(s.graph.edgesFrom(c, at.version)) > 0) {
			nodes[at.version] = true
		}
	}
	return slices.Sorted(maps.Keys(nodes))
}

// graph refuses what would leave a cluster without offers for ever.
func (k *checker) graph(f Fleet) {
	if len(f.Graph.Releases) == 0 {
		return
	}
	if len(f.Releases) > 0 {
		k.about(f.Releases[0].Pos, "releases")
		k.need(false, "a fleet with a graph takes its releases from that")
	}
	known := map[position]bool{}
	for _, r := range f.Graph.Releases {
		known[position{version: r.Version, channel: r.Channel}] = true
	}
	reported := map[problem.Pos]bool{}
	for _, c := range f.starts() {
		// The clusters of a counted entry share their line.
		if !known[c.position] && !reported[c.pos] {
			reported[c.pos] = true
			k.about(c.pos, "cluster "+c.name)
			k.need(false, "the graph has no %s in channel %s", c.version, c.channel)
		}
	}
}

// start is where an OpenShift cluster, in OCM or not, stands at first.
type start struct {
	position
	name string
	pos  problem.Pos
}

func (f Fleet) starts() (starts []start) {
	add := func(name, version, channel string, pos problem.Pos) {
		channel = cmp.Or(channel, "stable-"+parsed(version).Minor().String())
		starts = append(starts, start{position{version: version, channel: channel}, name, pos})
	}
	for _, o := range f.Organizations {
		for _, c := range o.Clusters {
			add(c.Name, c.Version, c.Channel, c.Pos)
		}
	}
	for _, c := range f.OpenShift {
		add(c.Name, c.Version, c.Channel, c.Pos)
	}
	return starts
}

// exposures refuses a cluster's risk that would have no effect, since it has no version and is none of the graph's.
func (k *checker) exposures(f Fleet) {
	for _, e := range f.Graph.Edges {
		for _, r := range e.Risks {
			k.declare("graph's risk", r.Name)
		}
	}
	for _, c := range f.OpenShift {
		k.about(c.Pos, "cluster "+c.Name)
		for _, r := range c.Risks {
			k.need(r.Version != "" || k.names["graph's risk"][r.Name], "risk %s needs a version, since no edge of the graph has it", r.Name)
		}
	}
}
