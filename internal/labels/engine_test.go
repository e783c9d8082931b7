package labels_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"drover/internal/data/datarepo"
	"drover/internal/labels"
	"drover/internal/sim/ocmsim"
)

// watched is a world in which a lacks its label and b is new.
func watched(t *testing.T, files map[string]string) *world {
	w := newWorld(t, map[string]string{"watch": "true"}, files)
	w.must(w.SetLabel("b", "watch", "true"))
	return w
}

func TestOneFailingUnitStopsNoOther(t *testing.T) {
	w := watched(t, map[string]string{
		"spec.yml": spec, "stage.yml": orgFile("stage", "blockedVersions: [rc]"),
		"bad.yml": strings.NewReplacer("monitoring", "bad", ".dtp", ".bad", "/env.yml", "/none.yml").Replace(spec),
	})
	w.Inject(ocmsim.Fault{Path: "org-shop/labels", Status: 500, Times: -1})
	doc := w.pass(labels.Options{}, true)
	wantActions(t, doc.Actions, "done add-to-inventory b =", "done set-label a sre-capabilities.dtp.tenant=lab", "done set-label stage blocked-versions=rc")
	wantIn(t, doc.Problems.Text(), "bad.yml", "organization shop: read its labels")
}

func TestDryRunLabelSynchronizationEditsTheFileAndWritesNoLabel(t *testing.T) {
	w := watched(t, map[string]string{"spec.yml": spec + "dryRunLabelSynchronization: true\n"})
	doc := w.pass(labels.Options{}, true)
	wantActions(t, doc.Actions, "done add-to-inventory b =")
	wantActions(t, doc.Withheld, " set-label a sre-capabilities.dtp.tenant=lab")
	if len(w.labelsOf("a")) != 1 || w.pass(labels.Options{}, false).Summary.Changes() {
		t.Errorf("a has %v, or withheld labels count as changes", w.labelsOf("a"))
	}
}

func TestLabelsAreWrittenWithoutARepository(t *testing.T) {
	w := watched(t, map[string]string{"spec.yml": spec})
	w.repo = func() (datarepo.Repo, error) { return nil, errors.New("no repository") }
	doc := w.pass(labels.Options{}, true)
	wantActions(t, doc.Actions, "failed add-to-inventory b =", "done set-label a sre-capabilities.dtp.tenant=lab")
	wantIn(t, doc.Problems.Errors().Text(), "no repository")
}

// requested is a repository in which every change is in an open request already.
type requested struct {
	datarepo.Repo
	keep func(string) bool
}

func (*requested) Propose(context.Context, datarepo.Change) (datarepo.Outcome, error) {
	return datarepo.Outcome{State: datarepo.Open}, nil
}

func (r *requested) CloseOthers(_ context.Context, _ string, keep func(string) bool) ([]datarepo.Outcome, error) {
	r.keep = keep
	return nil, nil
}

func TestAnOpenRequestIsKeptAndIsNoChange(t *testing.T) {
	w, repo := watched(t, map[string]string{"spec.yml": spec}), &requested{}
	w.must(w.SetLabel("a", "sre-capabilities.dtp.tenant", "lab"))
	w.repo = func() (datarepo.Repo, error) { return repo, nil }
	doc := w.pass(labels.Options{}, true)
	wantActions(t, doc.Actions, "requested add-to-inventory b =")
	const title = "[Fleet Labeler] Update cluster inventory for data"
	if doc.Summary.Changes() || !repo.keep(title+"/spec.yml") || repo.keep(title+"/gone.yml") {
		t.Errorf("summary %+v, or the wrong requests are kept", doc.Summary)
	}
	repo.keep = nil
	w.write("data/gone.yml", "[broken")
	w.pass(labels.Options{}, true)
	if repo.keep != nil {
		t.Error("requests were closed while a file could not be read")
	}
}

func TestAScopeNeverWidensAPass(t *testing.T) {
	w := watched(t, map[string]string{"spec.yml": spec, "a.yml": clusterFile("a", policy), "stage.yml": orgFile("stage", "blockedVersions: [rc]")})
	doc := w.pass(labels.Options{OrgIDs: []string{"org-stage", "org-shpo"}}, true)
	wantActions(t, doc.Actions, "done set-label stage blocked-versions=rc")
	wantIn(t, doc.Problems.Text(), "monitoring: left out", `"org-shpo"`)
}

func TestTheSyncAndDefaultsListAnOrganizationOnce(t *testing.T) {
	w := newWorld(t, nil, map[string]string{
		"a.yml":    clusterFile("a", policy),
		"shop.yml": orgFile("shop", "upgradePolicyDefaults:\n- name: all\n  matchLabels: {kind: stage}\n  "+policy),
	})
	var lists atomic.Int32
	w.Hook = func(r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/subscriptions") {
			lists.Add(1)
		}
	}
	if doc := w.pass(labels.Options{}, false); lists.Load() != 1 || doc.Summary.Set != 3 || doc.Problems.Failed() {
		t.Errorf("%d lists for %+v", lists.Load(), doc)
	}
}
