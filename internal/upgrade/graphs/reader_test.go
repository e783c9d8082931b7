package graphs_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"drover/internal/client/outbound"
	"drover/internal/lib/version"
	"drover/internal/runtime/state"
	"drover/internal/upgrade/graphs"
)

var start = time.Date(2027, 1, 4, 8, 0, 0, 0, time.UTC)

// hop is a graph with one edge.
func hop(from, to string) string {
	return fmt.Sprintf(`{"nodes": [{"version": %q}, {"version": %q}], "edges": [[0, 1]]}`, from, to)
}

// service answers as an update service does, and counts the requests for each channel.
type service struct {
	url      string
	mu       sync.Mutex
	channels map[string]string
	asked    map[string]int
	down     bool
}

func newService(t *testing.T, channels map[string]string) *service {
	s := &service{channels: channels, asked: map[string]int{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		channel := r.URL.Query().Get("channel")
		s.asked[channel]++
		switch {
		case r.Header.Get("Accept") != "application/json" || r.URL.Query().Get("arch") == "":
			w.WriteHeader(http.StatusNotAcceptable)
		case s.down:
			w.WriteHeader(http.StatusServiceUnavailable)
		case s.channels[channel] == "":
			fmt.Fprint(w, `{"nodes": [], "edges": []}`)
		default:
			fmt.Fprint(w, s.channels[channel])
		}
	}))
	t.Cleanup(server.Close)
	s.url = server.URL + "/graph?key=hunter2"
	return s
}

func begin(store state.Store, keep bool, now time.Time) *graphs.Reader {
	return graphs.NewSource(outbound.Paired).Begin(store, keep, now)
}

func TestASpanHasTheChannelsOfItsGroupUpToItsGoal(t *testing.T) {
	s := newService(t, map[string]string{
		"stable-4.21": hop("4.20.1", "4.21.1"), "stable-4.22": hop("4.21.1", "4.22.1"), "stable-5.0": hop("4.22.1", "5.0.0"),
		"eus-4.20": hop("4.19.1", "4.20.1"), "eus-4.22": hop("4.21.1", "4.22.1"),
	})
	reader := begin(state.NewMemory(), false, start)
	for _, c := range []struct{ channel, goal, want string }{
		{"stable-4.21", "4.21", "stable-4.21"},
		{"stable-4.22", "4.20", "stable-4.22"},
		{"stable-4.20", "4.22", "stable-4.21 stable-4.22"},
		{"stable-4.21", "", "stable-4.21 stable-4.22"},
		{"stable-4.22", "5.0", "stable-4.22 stable-5.0"},
		{"eus-4.20", "4.21", "eus-4.20 eus-4.22"},
	} {
		goal, _ := version.ParseMinor(c.goal)
		found := reader.Read(t.Context(), graphs.Span{Where: s.url, Channel: c.channel, Goal: goal})
		if got := strings.Join(found.Channels, " "); got != c.want || found.Failure != "" {
			t.Errorf("%s to %q: read %q, want %q; %s", c.channel, c.goal, got, c.want, found.Failure)
		}
	}
	if most := slices.Max(slices.Collect(maps.Values(s.asked))); most != 1 {
		t.Errorf("one pass asked for a channel more than once: %v", s.asked)
	}
}

func TestTheLastGoodCopyStandsInAfterARestart(t *testing.T) {
	for name, breakIt := range map[string]func(*service){
		"503":             func(s *service) { s.down = true },
		"cut off":         func(s *service) { s.channels["stable-4.17"] = `{"nodes": [` },
		"has no releases": func(s *service) { delete(s.channels, "stable-4.17") },
	} {
		s, store := newService(t, map[string]string{"stable-4.17": hop("4.16.1", "4.17.1")}), state.NewMemory()
		span := graphs.Span{Where: s.url, Channel: "stable-4.17", Goal: version.Minor{X: 4, Y: 17}}
		begin(store, false, start).Read(t.Context(), span)
		if keys, _ := store.List(t.Context(), ""); len(keys) > 0 {
			t.Fatalf("a plan stored %v", keys)
		}
		begin(store, true, start).Read(t.Context(), span)
		breakIt(s)

		found := begin(store, true, start.Add(5*time.Hour)).Read(t.Context(), span)
		if found.Graph.Graph == nil || !found.ReadAt.Equal(start) || !strings.Contains(found.Failure, name) || !found.Problems.Failed() {
			t.Errorf("%s: got %+v", name, found)
		}
		keys, _ := store.List(t.Context(), "")
		if text := fmt.Sprint(found.Problems, keys); strings.Contains(text, "hunter2") {
			t.Errorf("the address's query shows in %s", text)
		}
	}
}

func zipped(text string) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	fmt.Fprint(w, text)
	_ = w.Close()
	return out.Bytes()
}

func TestFilesAreReadAsPeopleSaveThemOrRefusedByName(t *testing.T) {
	good := hop("4.16.1", "4.17.1")
	for name, c := range map[string]struct {
		content []byte
		want    string
	}{
		"stable-4.17.json":    {[]byte("\ufeff" + good + "\r\n"), ""},
		"stable-4.18.json.gz": {zipped(good), ""},
		"stable-4.19.json.gz": {zipped(good)[:30], "it is cut off"},
		"stable-4.20.json":    {nil, "it is cut off"},
		"stable-4.21.json.gz": {zipped(good + strings.Repeat(" ", 64<<20)), "it is larger than 64 MiB"},
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, c.content, 0o600); err != nil {
			t.Fatal(err)
		}
		channel, _, _ := strings.Cut(name, ".json")
		for _, where := range []string{dir, path} {
			found := begin(state.NewMemory(), false, start).Read(t.Context(), graphs.Span{Where: where, Channel: channel})
			if c.want == "" && found.Failure != "" || c.want != "" && !strings.Contains(found.Failure, path+": "+c.want) {
				t.Errorf("%s: got %q, want %q", where, found.Failure, c.want)
			}
		}
	}
}

func TestAChannelsNameNeverLeavesItsFolder(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "other-4.17.json"), []byte(hop("4.16.1", "4.17.1")), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(filepath.Join(dir, "graphs"), 0o700); err != nil {
		t.Fatal(err)
	}
	found := begin(state.NewMemory(), false, start).Read(t.Context(), graphs.Span{Where: filepath.Join(dir, "graphs"), Channel: "../other-4.17"})
	if found.Graph.Graph != nil || !strings.Contains(found.Failure, "not the name of a channel") {
		t.Errorf("got %+v", found)
	}
}
