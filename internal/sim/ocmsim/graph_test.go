package ocmsim

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/sim/kubesim"
	"drover/internal/sim/testenv"
)

const (
	historyHead = "channel,from,to,risks,since,until\n"
	testHistory = historyHead + `stable-4.16,4.16.1,4.16.2,,2027-01-01,2027-01-05T12:00Z
stable-4.16,4.16.1,4.16.2,Panic!,2027-01-05T12:00Z,
stable-4.16,4.16.1,4.16.3,Slow,2027-01-01,
stable-4.16,4.16.1,4.16.4,,2027-01-01,2027-01-05
stable-4.17,4.16.1,4.17.0,,2027-01-05,
`
	graphFleet = `accounts: [{clientId: sre, accessToken: sre, organization: org-a}]
organizations: [{name: a, clusters: [{name: c, version: 4.16.1}]}]
`
	testGraph = `{"nodes": [{"version": "4.16.1"}, {"version": "4.16.2"}, {"version": "4.16.3"}], "edges": [[0, 1], [0, 2]],
"conditionalEdges": [{"edges": [{"from": "4.16.1", "to": "4.16.3"}], "risks": [{"name": "Slow", "url": "https://bugs.invalid/7"}]}]}`
)

func parseBeside(t *testing.T, fleet string, files map[string]string) (Fleet, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return ParseFleet(filepath.Join(dir, "fleet.yml"), []byte(fleet))
}

func startBeside(t *testing.T, fleet string, files map[string]string) harness {
	t.Helper()
	f, err := parseBeside(t, fleet, files)
	must(t, err)
	s, err := New(f)
	must(t, err)
	return harness{s, t}
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

// edgesIn lists the edges of an update service's answer, each once for every risk.
func edgesIn(t *testing.T, text io.Reader) (edges []string) {
	t.Helper()
	var doc struct {
		Nodes            []struct{ Version string }
		Edges            [][2]int
		ConditionalEdges []struct {
			Edges []struct{ From, To string }
			Risks []struct{ Name string }
		}
	}
	must(t, json.NewDecoder(text).Decode(&doc))
	for _, e := range doc.Edges {
		edges = append(edges, doc.Nodes[e[0]].Version+">"+doc.Nodes[e[1]].Version)
	}
	for _, group := range doc.ConditionalEdges {
		for _, e := range group.Edges {
			for _, r := range group.Risks {
				edges = append(edges, e.From+">"+e.To+":"+r.Name)
			}
		}
	}
	slices.Sort(edges)
	return slices.Compact(edges)
}

func (w harness) served(channel string) []string {
	w.t.Helper()
	request, err := http.NewRequestWithContext(w.t.Context(), http.MethodGet, "https://updates.invalid/any/path?arch=amd64&channel="+channel, nil)
	must(w.t, err)
	response, err := w.GraphTransport().RoundTrip(request)
	must(w.t, err)
	defer response.Body.Close()
	return edgesIn(w.t, response.Body)
}

func (w harness) wantServed(channel string, want ...string) {
	w.t.Helper()
	if got := w.served(channel); !slices.Equal(got, want) {
		w.t.Errorf("%s has %v, want %v", channel, got, want)
	}
}

// wantUpdates checks the updates that a self-managed cluster recommends, and the verdicts on its conditional ones.
func (w harness) wantUpdates(cluster, want string) {
	w.t.Helper()
	var v struct {
		Status struct {
			AvailableUpdates   []struct{ Version string }
			ConditionalUpdates []struct {
				Release    struct{ Version string }
				Conditions []struct{ Status string }
			}
		}
	}
	request := httptest.NewRequest(http.MethodGet, kubePath+cluster+"/apis/config.openshift.io/v1/clusterversions/version", nil)
	request.Header.Set("Authorization", "Bearer "+kubesim.Token)
	request.Header.Set("User-Agent", "test")
	response := httptest.NewRecorder()
	w.ServeHTTP(response, request)
	must(w.t, json.Unmarshal(response.Body.Bytes(), &v))
	var got []string
	for _, u := range v.Status.AvailableUpdates {
		got = append(got, u.Version)
	}
	for _, u := range v.Status.ConditionalUpdates {
		got = append(got, u.Release.Version+"="+u.Conditions[0].Status)
	}
	if slices.Sort(got); strings.Join(got, " ") != want {
		w.t.Errorf("%s shows %v, want %s", cluster, got, want)
	}
}

func TestOffersFollowTheHistory(t *testing.T) {
	const selfManaged = `openshift:
- {name: exposed, version: 4.16.1}
- {name: spared, version: 4.16.1, risks: [{name: Slow, exposure: none}, {name: Panic, exposure: none}]}
`
	w := startBeside(t, graphFleet+selfManaged+"graphHistory: edges.csv.gz", map[string]string{"edges.csv.gz": zipped(testHistory)})
	w.do("GET "+classic, 200, `"available_upgrades":["4.16.2","4.16.3","4.16.4"]`, `"available_channels":["stable-4.16"]`)
	w.wantServed("stable-4.16", "4.16.1>4.16.2", "4.16.1>4.16.3:Slow", "4.16.1>4.16.4")
	w.wantServed("stable-4.17")
	w.wantUpdates("exposed", "4.16.2 4.16.3=False 4.16.4")

	w.Advance(24 * time.Hour)
	w.wantServed("stable-4.17", "4.16.1>4.17.0")
	w.wantUpdates("exposed", "4.16.2 4.16.3=False")

	w.Advance(12 * time.Hour)
	w.do("GET "+classic, 200, `"available_upgrades":["4.16.3"]`, `"available_channels":["stable-4.16","stable-4.17"]`)
	w.wantServed("stable-4.16", "4.16.1>4.16.2:Panic", "4.16.1>4.16.3:Slow")
	w.wantUpdates("exposed", "4.16.2=False 4.16.3=False")
	w.wantUpdates("spared", "4.16.2=False 4.16.3 4.16.3=True")
	w.do("GET /graph", 400, "needs a channel")
}

func TestWithoutAGraphTheOffersAreServed(t *testing.T) {
	w := startBeside(t, graphFleet+"releases: [{version: 4.17.1}, {version: 4.18.1, at: 2027-01-05}]", nil)
	w.wantServed("stable-4.17", "4.16.1>4.17.1")
	w.Advance(24 * time.Hour)
	w.wantServed("stable-4.18", "4.16.1>4.17.1", "4.17.1>4.18.1")
	w.wantServed("nonsense")
}

func TestAGraphIsAFileOrAFolder(t *testing.T) {
	files := map[string]string{
		"one.json": "\ufeff" + testGraph, "all/stable-4.16.json.gz": zipped(testGraph), "all/README.md": "Not a graph.",
		"saved.csv": "\ufeff" + strings.ReplaceAll(testHistory, "\n", "\r\n") + ",,,,,\r\n",
	}
	for _, path := range []string{"one.json", "all"} {
		startBeside(t, graphFleet+"graph: "+path, files).wantServed("stable-4.16", "4.16.1>4.16.2", "4.16.1>4.16.3", "4.16.1>4.16.3:Slow")
	}
	w := startBeside(t, graphFleet+"graph: all\ngraphHistory: saved.csv", files)
	w.wantServed("stable-4.16", "4.16.1>4.16.2", "4.16.1>4.16.3:Slow", "4.16.1>4.16.4")
	w.do("GET /graph?channel=stable-4.16", 200, "https://bugs.invalid/7")
}

func TestBadGraphsAreRefused(t *testing.T) {
	row := func(text string) string { return historyHead + "stable-4.16,4.16.1,4.16.2,,,\n" + text }
	for _, c := range []struct{ keys, text, want string }{
		{"graph: lost", "", "fleet.yml:3: graph: there is no "},
		{"graph: https://updates.invalid/graph", "", "fleet.yml:3: graph: it must be a path"},
		{"graph: .", "", "the folder has no file such as"},
		{"graph: f", "", "f: it is empty"},
		{"graph: f", "{}", `f: it has no "nodes"`},
		{"graph: f", testGraph[:len(testGraph)-9], "f:2: it is cut off"},
		{"graph: f", zipped(testGraph)[:40], "f: it is cut off"},
		{"graph: f", testHistory, "f:1: it is not JSON"},
		{"graph: f", strings.Replace(testGraph, "[0, 2]", "[0, 3]", 1), "f: edges[1] is not a pair of indexes"},
		{"graph: f", strings.Replace(testGraph, "[0, 2]", "[1, 0]", 1), "f: edges[1]: 4.16.2 to 4.16.1 is no upgrade"},
		{"graph: f", strings.Replace(testGraph, `"Slow"`, `""`, 1), "does not name its risks"},
		{"graph: f", strings.ReplaceAll(testGraph, "4.16.1", "4.16.0"), "fleet.yml:2: cluster c: the graph has no 4.16.1 in channel stable-4.16"},
		{"graph: f\nreleases: [{version: 4.16.9}]", testGraph, "fleet.yml:4: releases: a fleet with a graph"},
		{"graph: f\nopenshift: [{name: o, version: 4.16.1, risks: [{name: Slwo}]}]", testGraph, "fleet.yml:4: cluster o: risk Slwo needs a version"},
		{"graphHistory: f", "channel;from;to\n", "f:1: the header must be"},
		{"graphHistory: f", historyHead, "f: it has no edges"},
		{"graphHistory: f", row("stable-4.16,4.16.1"), "f:3: the row has 2 fields"},
		{"graphHistory: f", row(`"stable`), "f:3: extraneous or missing"},
		{"graphHistory: f", row("stabel-4.16,4.16.1,4.16.2,,,"), `f:3: "stabel-4.16" is not a channel`},
		{"graphHistory: f", row("stable-4.16,4.16.1,4.16.2,,soon,"), `f:3: "soon" is not a time`},
		{"graphHistory: f", row("stable-4.16,4.16.1,4.16.2,,2027-01-02,2027-01-01"), "f:3: until, 2027-01-01, is before since"},
	} {
		if _, err := parseBeside(t, graphFleet+c.keys, map[string]string{"f": c.text}); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %s", c.keys, err, c.want)
		}
	}
}

func TestRealGraphsAreServedAsRecorded(t *testing.T) {
	dir := testenv.Shared(t, "data/update-graphs")
	w := startBeside(t, "graph: "+dir, nil)
	for _, channel := range []string{"stable-4.17", "eus-4.20", "candidate-5.0"} {
		text, err := os.ReadFile(filepath.Join(dir, channel+".json.gz"))
		must(t, err)
		unzipped, err := gzip.NewReader(bytes.NewReader(text))
		must(t, err)
		if got, want := w.served(channel), edgesIn(t, unzipped); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s: %d edges are served, and they differ from the %d recorded", channel, len(got), len(want))
		}
	}
}
