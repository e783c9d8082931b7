package route_test

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"drover/internal/lib/version"
	"drover/internal/sim/testenv"
	"drover/internal/upgrade/route"
)

// plainGraph is a graph as its file has it, for a search that shares nothing with the package.
type plainGraph struct {
	Nodes            []plainNode  `json:"nodes"`
	Edges            [][2]int     `json:"edges"`
	ConditionalEdges []plainGroup `json:"conditionalEdges"`
}

type plainNode struct {
	Version string `json:"version"`
}

type plainGroup struct {
	Edges []plainEdge `json:"edges"`
	Risks []plainRisk `json:"risks"`
}

type plainEdge struct {
	From string `json:"from"`
	To   string `json:"to"`
}

type plainRisk struct {
	Name string `json:"name"`
}

// usable returns the edges whose risks are all accepted, by their start.
func (g plainGraph) usable(accepted []string) map[string][]string {
	open := map[plainEdge]bool{}
	for _, e := range g.Edges {
		open[plainEdge{g.Nodes[e[0]].Version, g.Nodes[e[1]].Version}] = true
	}
	closed := map[plainEdge]bool{}
	for _, group := range g.ConditionalEdges {
		for _, e := range group.Edges {
			open[e] = true
			for _, r := range group.Risks {
				closed[e] = closed[e] || !slices.Contains(accepted, r.Name)
			}
		}
	}
	next := map[string][]string{}
	for e := range open {
		if !closed[e] {
			next[e.From] = append(next[e.From], e.To)
		}
	}
	return next
}

// bestPaths goes forward from one release, and keeps the best whole path to each.
func bestPaths(next map[string][]string, from string, better func(a, b []string) bool) map[string][]string {
	best := map[string][]string{from: {}}
	for level := []string{from}; len(level) > 0; {
		reached := map[string][]string{}
		for _, at := range level {
			for _, to := range next[at] {
				if _, sooner := best[to]; sooner {
					continue
				}
				if path := append(slices.Clone(best[at]), to); reached[to] == nil || better(path, reached[to]) {
					reached[to] = path
				}
			}
		}
		level = nil
		for to, path := range reached {
			best[to], level = path, append(level, to)
		}
	}
	return best
}

// betterBy prefers fewer hops, then the higher last version, then the higher one before that.
func betterBy(parsed map[string]version.Version) func(a, b []string) bool {
	return func(a, b []string) bool {
		if len(a) != len(b) {
			return len(a) < len(b)
		}
		for i := range slices.Backward(a) {
			if a[i] != b[i] {
				return parsed[b[i]].Less(parsed[a[i]])
			}
		}
		return false
	}
}

// compareAllPairs holds the routes from each release, to each release and each minor, to the plain search.
func compareAllPairs(t *testing.T, text []byte, accepted []string) (routes int) {
	t.Helper()
	var plain plainGraph
	if err := json.Unmarshal(text, &plain); err != nil {
		t.Fatal(err)
	}
	graph, err := route.Decode(text)
	if err != nil {
		t.Fatal(err)
	}
	parsed, searches := map[string]version.Version{}, map[string]*route.Routes{}
	for _, n := range plain.Nodes {
		v := version.MustParse(n.Version)
		parsed[n.Version] = v
		searches[n.Version] = graph.Toward(route.Terms{Goal: version.Goal{Minor: v.Minor(), Version: v}, Accepted: accepted})
		searches[v.Minor().String()] = graph.Toward(route.Terms{Goal: version.Goal{Minor: v.Minor()}, Accepted: accepted})
	}
	better := betterBy(parsed)

	next := plain.usable(accepted)
	for from, start := range parsed {
		wanted := map[string][]string{}
		for to, path := range bestPaths(next, from, better) {
			wanted[to] = path
			if other, known := wanted[parsed[to].Minor().String()]; !known || better(path, other) {
				wanted[parsed[to].Minor().String()] = path
			}
		}
		for goal, search := range searches {
			edges, found := search.From(start)
			var got []string
			for _, e := range edges {
				got = append(got, e.To.String())
			}
			if want, exists := wanted[goal]; found != exists || !slices.Equal(got, want) {
				t.Fatalf("from %s to %s, accepting %v: got %v (%t), want %v (%t)", from, goal, accepted, got, found, want, exists)
			}
			routes += min(len(got), 1)
		}
	}
	return routes
}

func realGraph(t testing.TB, path string) []byte {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	zipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(zipped)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestRoutesOnRealGraphsEqualAPlainSearch(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "data/update-graphs"), "*.json.gz"))
	routes := 0
	for _, path := range paths {
		text := realGraph(t, path)
		graph, err := route.Decode(text)
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		risks := graph.RiskNames()
		routes += compareAllPairs(t, text, nil) + compareAllPairs(t, text, risks[:len(risks)/2])
	}
	if routes == 0 {
		t.Fatal("no route was compared")
	}
	t.Logf("%d routes on %d graphs", routes, len(paths))
}

func seededGraph(seed uint64) plainGraph {
	random := rand.New(rand.NewPCG(seed, 16))
	order := random.Perm(24)
	g := plainGraph{ConditionalEdges: []plainGroup{{Risks: []plainRisk{{"A"}}}, {Risks: []plainRisk{{"B"}}}, {Risks: []plainRisk{{"A"}, {"C"}}}}}
	for _, n := range order {
		g.Nodes = append(g.Nodes, plainNode{fmt.Sprintf("4.%d.%d", 8+n/6, n%6*3)})
	}
	for i, from := range order {
		for j, to := range order {
			if from >= to || to/6 > from/6+1 {
				continue
			}
			if random.IntN(4) == 0 {
				g.Edges = append(g.Edges, [2]int{i, j})
			}
			for k := range g.ConditionalEdges {
				if group := &g.ConditionalEdges[k]; random.IntN(8) == 0 {
					group.Edges = append(group.Edges, plainEdge{g.Nodes[i].Version, g.Nodes[j].Version})
				}
			}
		}
	}
	return g
}

func TestRoutesOnSeededGraphsEqualAPlainSearch(t *testing.T) {
	routes := 0
	for seed := range uint64(40) {
		text, _ := json.Marshal(seededGraph(seed))
		routes += compareAllPairs(t, text, []string{"A", "B", "C"}[:seed%4])
	}
	if routes < 1000 {
		t.Fatalf("only %d routes were compared", routes)
	}
}

const threeNodes = `{"nodes": [{"version": "4.1.0"}, {"version": "4.1.1"}, {"version": "4.1.2"}], `

func TestABadGraphIsRefusedWithItsCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 "cut off after 0 bytes",
		threeNodes + `"edges": [[0, 1`:     "cut off",
		"<html>":                           "not JSON",
		`{"kind": "error"}`:                `no "nodes"`,
		`{"nodes": [{"version": "4.1"}]}`:  `nodes[0]: "4.1" is not a version`,
		threeNodes + `"edges": [[0, 3]]}`:  "edges[0] has the index 3, which is out of range",
		threeNodes + `"edges": [[-1, 0]]}`: "index -1",
		threeNodes + `"edges": [[0]]}`:     "not a pair",
		threeNodes + `"edges": [["a"]]}`:   `"edges" has an unexpected string`,
		threeNodes + `"edges": [[1, 1]]}`:  "cycle through 4.1.1",
		threeNodes + `"edges": [[2, 0], [1, 2]], "conditionalEdges": [{"edges": [{"from": "4.1.2", "to": "4.1.1"}], "risks": [{"name": "A"}]}]}`: "cycle through 4.1.2",
		threeNodes + `"conditionalEdges": [{"edges": [{"from": "4.1.0", "to": "4.1.1"}]}]}`:                                                      "does not name its risks",
	} {
		if _, err := route.Decode([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(threeNodes + `"edges": [[0, 1]], "conditionalEdges": [{"edges": [{"from": "4.1.1", "to": "4.1.2"}], "risks": [{"name": "A"}]}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		graph, err := route.Decode(text)
		if err != nil || len(graph.Releases()) == 0 {
			return
		}
		releases := graph.Releases()
		last := releases[len(releases)-1]
		edges, _ := graph.Toward(route.Terms{Goal: version.Goal{Minor: last.Minor(), Version: last}}).From(releases[0])
		for _, e := range edges {
			if len(e.Risks) > 0 || e.To.Less(e.From) {
				t.Errorf("the route takes %v", e)
			}
		}
	})
}

// BenchmarkRoute searches the largest real graph, once it is loaded.
func BenchmarkRoute(b *testing.B) {
	graph, err := route.Decode(realGraph(b, testenv.Shared(b, "data/update-graphs/eus-4.16.json.gz")))
	if err != nil {
		b.Fatal(err)
	}
	terms := route.Terms{Goal: version.Goal{Minor: version.Minor{X: 4, Y: 16}}}
	for b.Loop() {
		if !graph.Find(graph.Releases()[0], terms).Reachable {
			b.Fatal("no route")
		}
	}
}
