package capi_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"drover/internal/client/kube"
	"drover/internal/data/appinterface"
	"drover/internal/runtime/state"
	"drover/internal/upgrade"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider/connect"
	"drover/internal/upgrade/provider/kubeaccess"
)

// monday is a slot of the schedule that some recordings have in their annotations.
var monday = time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

// fleet is a fleet file, and a drover that makes passes over it.
type fleet struct {
	t *testing.T
	// dir is the top of the data repository.
	dir       string
	connector connect.Connector
	*upgrade.Reconciler
}

// newFleet takes the file from its sectors on, with KUBECONFIG for the path of one.
func newFleet(t *testing.T, pool *kube.Pool, now func() time.Time, kubeconfig, file string) *fleet {
	t.Helper()
	f := &fleet{
		t: t, dir: t.TempDir(), connector: connect.Connector{Kube: kubeaccess.Access{Pool: pool}},
		Reconciler: &upgrade.Reconciler{Store: state.NewMemory(), Now: now},
	}
	path := filepath.Join(f.dir, "kubeconfig")
	write(t, path, kubeconfig)
	write(t, filepath.Join(f.dir, "data", "fleet.yml"), "$schema: /drover/fleet-1.yml\nname: edge\n"+strings.ReplaceAll(file, "KUBECONFIG", path))
	return f
}

func (f *fleet) input() upgrade.Input {
	f.t.Helper()
	tree, err := appinterface.Folder(f.dir).Load(f.t.Context(), upgrade.Schemas()...)
	must(f.t, err)
	return upgrade.InputFromTree(tree, f.connector, upgrade.Scope{})
}

func (f *fleet) apply() pass {
	f.t.Helper()
	return pass{f.t, f.Apply(f.t.Context(), f.input())}
}

// pass is the result of one.
type pass struct {
	t *testing.T
	*upgrade.Result
}

func (p pass) rollout() *upgrade.RolloutResult {
	p.t.Helper()
	if len(p.Orgs) != 1 || len(p.Orgs[0].Rollouts) != 1 {
		p.t.Fatalf("the pass got nowhere: %v", p.AllProblems())
	}
	return p.Orgs[0].Rollouts[0]
}

// standing puts where the cluster stands into one line: its status and version, then each hold.
func (p pass) standing(name string) string {
	p.t.Helper()
	for _, s := range p.rollout().Standings {
		if s.Member.Name == name || s.Member.ShortName == name {
			return describe(s)
		}
	}
	p.t.Fatalf("there is no cluster %s: %v", name, p.AllProblems())
	return ""
}

func describe(s plan.Standing) string {
	text := fmt.Sprintf("%s %s", s.Status, s.Member.Version)
	for _, h := range s.Holds {
		text += fmt.Sprintf(" | %s: %s", h.Reason, h.Message())
	}
	return text
}

// want checks that a cluster's standing begins with the first text, and has the others.
func (p pass) want(name, start string, parts ...string) {
	p.t.Helper()
	standing := p.standing(name)
	if !strings.HasPrefix(standing, start) {
		p.t.Errorf("%s should be %q: %s", name, start, standing)
	}
	for _, part := range parts {
		if !strings.Contains(standing, part) {
			p.t.Errorf("%s lacks %q: %s", name, part, standing)
		}
	}
}

func (p pass) wantSteps(want ...string) {
	p.t.Helper()
	var steps []string
	for _, s := range p.rollout().Steps {
		steps = append(steps, fmt.Sprintf("%s %s %s: %s", s.Kind, s.Member.Name, s.Version, s.Outcome))
	}
	if strings.Join(steps, "\n") != strings.Join(want, "\n") {
		p.t.Errorf("the steps are %q, and not %q; problems: %v", steps, want, p.AllProblems())
	}
}

func (p pass) wantProblem(part string) {
	p.t.Helper()
	if all := fmt.Sprint(p.AllProblems()); !strings.Contains(all, part) {
		p.t.Errorf("no problem has %q: %s", part, all)
	}
}
