package openshift_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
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

const (
	gate = "ack-4.18-kube-1.32-api-removals-in-4.19"

	anyTime   = `{workloads: [web], schedule: "* * * * *", conditions: {soakDays: 0}}`
	never     = `{workloads: [web], schedule: "0 0 29 2 *", conditions: {soakDays: 0}}`
	approving = `{workloads: [web], schedule: "* * * * *", versionGateApprovals: [` + gate + `], conditions: {soakDays: 0}}`
)

// fleet runs whole passes over a fleet file. Each of its clusters is a context of one kubeconfig.
type fleet struct {
	t          *testing.T
	dir        string
	pool       *kube.Pool
	reconciler *upgrade.Reconciler
	inspect    bool
}

func newFleet(t *testing.T, pool *kube.Pool, now func() time.Time, kubeconfig string) *fleet {
	f := &fleet{t: t, dir: t.TempDir(), pool: pool, reconciler: &upgrade.Reconciler{Store: state.NewMemory(), Now: now}}
	f.write("kubeconfig", kubeconfig)
	return f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fleet) write(name, text string) {
	path := filepath.Join(f.dir, name)
	must(f.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(f.t, os.WriteFile(path, []byte(text), 0o600))
}

// declare takes names and policies in turn.
func (f *fleet) declare(clusters ...string) {
	text := "$schema: /drover/fleet-1.yml\nname: edge\nsectors: [{name: stage}, {name: prod, dependencies: [{name: stage}]}]\nclusters:\n"
	for c := range slices.Chunk(clusters, 2) {
		text += fmt.Sprintf("- {name: %s, openshift: {kubeconfig: %q, context: %[1]s}, upgradePolicy: %[3]s}\n", c[0], filepath.Join(f.dir, "kubeconfig"), c[1])
	}
	f.write("data/fleet.yml", text)
}

func (f *fleet) rule(rule string) {
	f.write("data/rules.yml", "$schema: /drover/rollout-rules-1.yml\nrules: ["+rule+"]\n")
}

func (f *fleet) input() upgrade.Input {
	tree, err := appinterface.Folder(filepath.Join(f.dir, "data")).Load(f.t.Context(), upgrade.Schemas()...)
	must(f.t, err)
	in := upgrade.InputFromTree(tree, connect.Connector{Kube: kubeaccess.Access{Pool: f.pool}}, upgrade.Scope{})
	in.Inspect = func(*plan.Member) bool { return f.inspect }
	return in
}

func (f *fleet) apply() pass { return pass{f.t, f.reconciler.Apply(f.t.Context(), f.input())} }

type pass struct {
	t *testing.T
	*upgrade.Result
}

func (p pass) rollout() *upgrade.RolloutResult {
	p.t.Helper()
	if len(p.Orgs) != 1 || len(p.Orgs[0].Rollouts) != 1 {
		p.t.Fatalf("the pass got nowhere: %s", p.problems())
	}
	return p.Orgs[0].Rollouts[0]
}

func (p pass) problems() string { return fmt.Sprint(p.AllProblems()) }

// writes checks the steps, each as "cluster kind target outcome".
func (p pass) writes(want ...string) pass {
	p.t.Helper()
	var got []string
	for _, s := range p.rollout().Steps {
		got = append(got, fmt.Sprintf("%s %s %s%s %s", s.Member.Name, s.Kind, s.Version, s.Channel, s.Outcome))
	}
	if !slices.Equal(got, want) {
		p.t.Fatalf("at %s the writes are %q, not %q\n%s\n%s", p.At, got, want, p.standings(), p.problems())
	}
	return p
}

func (p pass) standings() (text string) {
	for _, s := range p.rollout().Standings {
		text += describe(s) + "\n"
	}
	return text
}

func describe(s plan.Standing) string {
	text := fmt.Sprintf("%s on %s is %s", s.Member.Name, s.Member.Version, s.Status)
	for _, h := range s.Holds {
		text += fmt.Sprintf("; %s: %s", h.Reason, h.Message())
	}
	return text
}

// shows checks a cluster's status, and that each text is in its holds.
func (p pass) shows(cluster string, status plan.Status, texts ...string) pass {
	p.t.Helper()
	standings := p.rollout().Standings
	i := slices.IndexFunc(standings, func(s plan.Standing) bool { return s.Member.Name == cluster })
	if i < 0 || standings[i].Status != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(describe(standings[i]), text) }) {
		p.t.Errorf("at %s %s is not %s with %q:\n%s", p.At, cluster, status, texts, p.standings())
	}
	return p
}

func (p pass) reports(texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		if !strings.Contains(p.problems(), text) {
			p.t.Errorf("the problems lack %q: %s", text, p.problems())
		}
	}
}
