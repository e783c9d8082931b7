package record

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"drover/internal/data/clusterfile"
	"drover/internal/delivery/saas"
	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
)

var noon = time.Date(2031, 5, 6, 12, 0, 0, 0, time.UTC)

type bench struct {
	t      *testing.T
	store  state.Store
	target *saas.Target
}

func newBench(t *testing.T) bench {
	return bench{t, state.NewMemory(), &saas.Target{
		File: &saas.File{Name: "saas-shop"}, Template: &saas.Template{Name: "api"}, Ref: "main",
		Namespace: &saas.Namespace{Name: "shop", Cluster: &clusterfile.Cluster{Name: "east"}, Environment: &saas.Environment{Name: "stage"}, App: &saas.App{}},
	}}
}

func (b bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b bench) deploy(commit string) *Deploy {
	return &Deploy{Store: b.store, Targets: []Target{{b.target, commit}}}
}

func (b bench) start(commit string) *Deploy {
	d := b.deploy(commit)
	b.must(d.Start(b.t.Context(), noon, noon.Add(time.Hour)))
	return d
}

func (b bench) end(d *Deploy, cause string, reached bool) {
	b.must(d.End(b.t.Context(), noon, cause, func(*saas.Target) bool { return reached }))
}

func (b bench) read() *Record {
	r, err := Read(b.t.Context(), b.store, b.target)
	b.must(err)
	return r
}

func (b bench) want(want string) {
	b.t.Helper()
	r := b.read()
	got := fmt.Sprintf("last %s %s, deployed %s, good", r.Last.Commit, r.Last.Result, r.Deployed.Commit)
	for _, g := range r.Good {
		got += " " + g.Commit
	}
	if got != want {
		b.t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatIsDeployedAndWhatIsGood(t *testing.T) {
	b := newBench(t)
	b.end(b.start("a"), "", true)
	b.end(b.start("b"), "no image", false)
	b.want("last b failed, deployed a, good a")
	b.end(b.start("b"), "", true)
	b.end(b.start("c"), strings.Repeat("é", longestCause), true)
	b.want("last c failed, deployed c, good b a")
	if cause := b.read().Last.Cause; len(cause) > longestCause+len("...") {
		t.Errorf("the cause has %d bytes", len(cause))
	}
	b.end(b.start("a"), "", true)
	b.want("last a succeeded, deployed a, good a b")
	for i := range 12 {
		b.end(b.start(fmt.Sprint(i)), "", true)
	}
	b.want("last 11 succeeded, deployed 11, good 11 10 9 8 7 6 5 4 3 2")
}

func TestDeploysThatOverlap(t *testing.T) {
	b := newBench(t)
	slow, fix := b.start("slow"), b.start("fix")
	b.end(fix, "", true)
	b.end(slow, "", true)
	b.want("last fix succeeded, deployed fix, good fix")

	slow, broken := b.start("slow"), b.start("broken")
	b.end(broken, "no image", false)
	b.end(slow, "timeout", true)
	b.want("last broken failed, deployed slow, good fix")

	b.start("killed")
	b.end(b.deploy("locked-out"), "the lock is held", false)
	b.want("last killed running, deployed slow, good fix")
	if last := b.read().Last; last.ResultAt(noon.Add(time.Hour)) != Running || last.ResultAt(noon.Add(61*time.Minute)) != Interrupted {
		t.Errorf("%+v is not running until its deadline, and interrupted after", last)
	}
	if entries, _ := (Query{Commits: []string{"LOCKED"}}).Search(b.store).All(t.Context()); len(entries) != 1 || entries[0].Kind != journal.Failed {
		t.Errorf("the history is %+v", entries)
	}
	if pages, _ := journal.Pages(t.Context(), b.store, time.Time{}, time.Time{}); len(pages) > 0 {
		t.Errorf("deploys are among the upgrades: %v", pages)
	}
}

func TestFormatOneOpensAndANewerOneIsKept(t *testing.T) {
	b := newBench(t)
	const key = "drover/deployed/saas-shop/stage"
	const attempt = `{"sequence": 4, "ref": "main", "commit": "a", "started": "2031-05-06T11:00:00Z", "ended": "2031-05-06T11:01:00Z", "result": "succeeded"}`
	revision, err := b.store.Put(t.Context(), key, []byte(`{"format": 1, "sequence": 4, "targets": {"saas-shop/api/east/shop/stage":
		{"last": `+attempt+`, "deployed": `+attempt+`, "good": [{"commit": "a", "at": "2031-05-06T11:01:00Z"}]}}}`), "")
	b.must(err)
	b.want("last a succeeded, deployed a, good a")

	revision, err = b.store.Put(t.Context(), key, []byte(`{"format": 2}`), revision)
	b.must(err)
	if err := b.deploy("b").Start(t.Context(), noon, noon); err == nil {
		t.Error("a newer format was accepted")
	}
	if doc, _ := b.store.Get(t.Context(), key); doc.Revision != revision {
		t.Error("a newer format was overwritten")
	}
}

func TestWithoutAStoreNothingFails(t *testing.T) {
	b := newBench(t)
	b.store = nil
	b.end(b.start("a"), "", true)
}

func TestOldDeploysLeaveTheJournal(t *testing.T) {
	b := newBench(t)
	b.end(b.start("old"), "", true)
	later := noon.AddDate(0, 0, 402)
	b.must(b.deploy("new").End(t.Context(), later, "the lock is held", nil))
	if entries, _ := (Query{}).Search(b.store).All(t.Context()); len(entries) != 1 || entries[0].Deploy.Commit != "new" {
		t.Errorf("the history is %+v", entries)
	}
}
