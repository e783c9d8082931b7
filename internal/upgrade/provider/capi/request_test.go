package capi_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"drover/internal/data/datarepo"
	"drover/internal/sim/capisim"
	"drover/internal/sim/forgetest"
)

func manifestOf(name, version string) string {
	return "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata: {name: " + name + "}\nspec:\n  topology:\n    version: " + version + " # by drover\n"
}

const pathOfA = "clusters/default/a.yaml"

// gitOps is two Clusters under one mutex, whose manifests Flux applies from a forge.
type gitOps struct {
	simulated
	forge *forgetest.Server
}

func newGitOps(t *testing.T) gitOps {
	t.Helper()
	clusters := named("a", "b")
	clusters[0].GitOps, clusters[1].GitOps = capisim.Flux, capisim.Flux
	g := gitOps{
		simulate(t, entryOfAll+"  versionFile: clusters/{namespace}/{name}.yaml\n", capisim.Management{Clusters: clusters}),
		forgetest.New(t, forgetest.GitLab, forgetest.Files{pathOfA: manifestOf("a", "v1.32.0"), "clusters/default/b.yaml": manifestOf("b", "v1.32.0")}),
	}
	g.connector.Repo = func() (datarepo.Repo, error) {
		return datarepo.Remote(datarepo.Options{
			URL: g.forge.URL, DataDir: "data", Transport: http.DefaultTransport,
			Token: func(context.Context) (string, error) { return forgetest.Token, nil },
		})
	}
	t.Cleanup(func() { g.wantStarted() })
	return g
}

func (g gitOps) useWorkingTree() {
	g.connector.Repo = func() (datarepo.Repo, error) { return datarepo.WorkingTree(), nil }
}

func (g gitOps) wantOpen(titles ...string) {
	g.t.Helper()
	var open []string
	for _, r := range g.forge.Open() {
		open = append(open, r.Title)
	}
	if strings.Join(open, "\n") != strings.Join(titles, "\n") {
		g.t.Fatalf("the open requests are %q, and not %q", open, titles)
	}
}

func (g gitOps) merge() { g.forge.Merge(g.forge.Open()[0].Number) }

const heldByA = "mutex north is held by default/a"

func TestAClusterIsBusyFromItsRequestUntilItsUpgradeEnds(t *testing.T) {
	g := newGitOps(t)
	g.apply().wantSteps("upgrade-cluster default/a 1.33.2: done")
	g.wantOpen("Upgrade default/a to 1.33.2")
	p := g.after(5)
	p.want("a", "scheduled 1.32.0", "requested in "+g.forge.URL)
	p.want("b", "waiting", heldByA)

	g.merge()
	if got := g.forge.File(forgetest.DefaultBranch, pathOfA); got != manifestOf("a", "v1.33.2") {
		t.Errorf("the manifest is %s", got)
	}
	g.after(5).want("a", "upgrading 1.32.0", "not on the Cluster yet")
	g.after(120).want("b", "waiting", heldByA)

	g.edit("a", func(c *capisim.Cluster) { c.Target = "1.33.2" })
	g.after(5).want("a", "upgrading 1.32.0 | busy: upgrade to 1.33.2 is running")
	p = g.after(120)
	p.want("a", "up-to-date 1.33.2")
	if events := p.rollout().Events; len(events) != 1 || events[0].Kind != "finished" {
		t.Errorf("the events are %+v", events)
	}
	g.wantOpen()
}

func TestARequestIsClosedAtTheEndOfItsSlotAndOpenedAgainAtTheNext(t *testing.T) {
	g := newGitOps(t)
	g.apply()
	g.after(30).wantSteps()
	g.after(1).wantSteps("cancel-upgrade default/a 1.33.2: done")
	g.wantOpen()
	g.after(5).want("a", "waiting 1.32.0 | schedule")
	g.after(24*60 - 36)
	g.wantOpen("Upgrade default/a to 1.33.2")
}

func TestABlockClosesTheRequest(t *testing.T) {
	g := newGitOps(t)
	g.apply()
	g.edit("a", func(c *capisim.Cluster) {
		c.Annotations = map[string]string{"sre-capabilities.aus.blocked-versions": ".*"}
	})
	g.after(1).wantSteps("cancel-upgrade default/a 1.33.2: done")
	g.wantOpen()
}

// mergedFirst is a repository in which someone merges just before drover closes.
type mergedFirst struct {
	datarepo.Repo
	merge func()
}

func (r mergedFirst) Propose(ctx context.Context, c datarepo.Change) (datarepo.Outcome, error) {
	r.merge()
	return r.Repo.Propose(ctx, c)
}

func TestAMergeJustBeforeTheCloseIsAnUpgrade(t *testing.T) {
	g := newGitOps(t)
	g.apply()
	repo, err := g.connector.Repo()
	must(t, err)
	g.connector.Repo = func() (datarepo.Repo, error) { return mergedFirst{repo, g.merge}, nil }
	p := g.after(31)
	p.wantSteps("cancel-upgrade default/a 1.33.2: too-late")
	p.want("a", "upgrading")
}

func TestAMergeThatIsNeverAppliedIsStuck(t *testing.T) {
	g := newGitOps(t)
	g.apply()
	g.merge()
	g.after(5)
	g.after(6*60).want("a", "stuck", pathOfA+" has 1.33.2, and the Cluster's target is still 1.32.0")
}

func TestARequestThatCannotBeSeenKeepsItsMutex(t *testing.T) {
	g := newGitOps(t)
	g.apply()
	g.after(1)
	g.forge.Fail(http.MethodGet, "merge_requests", http.StatusForbidden)
	g.after(1).want("b", "waiting", heldByA)

	g.useWorkingTree()
	p := g.after(1)
	p.want("a", "unknown", "give --repo")
	p.want("b", "waiting", heldByA)
}

func TestARequestWhoseReplyIsLostIsFoundAndClosed(t *testing.T) {
	g := newGitOps(t)
	repo, err := g.connector.Repo()
	must(t, err)
	g.connector.Repo = func() (datarepo.Repo, error) { return unanswered{repo}, nil }
	g.apply().wantSteps("upgrade-cluster default/a 1.33.2: unconfirmed")
	g.after(20).want("b", "waiting", heldByA)
	g.wantOpen("Upgrade default/a to 1.33.2")
	g.after(11).wantSteps("cancel-upgrade default/a 1.33.2: done")
	g.wantOpen()
}

// unanswered is a repository whose writes land and seem to fail.
type unanswered struct{ datarepo.Repo }

func (r unanswered) Propose(ctx context.Context, c datarepo.Change) (datarepo.Outcome, error) {
	_, _ = r.Repo.Propose(ctx, c)
	return datarepo.Outcome{}, os.ErrDeadlineExceeded
}

func TestAManifestThatDisagreesWithItsClusterIsLeftAlone(t *testing.T) {
	for manifest, standing := range map[string]string{
		manifestOf("a", "v1.32.5"):    "has 1.32.5, which the Cluster does not show yet",
		manifestOf("a", "v1.31.0"):    "has 1.31.0, and the Cluster has 1.32.0",
		manifestOf("a", "${VERSION}"): `is "${VERSION}", and not a version`,
		manifestOf("c", "v1.32.0"):    "it has no Cluster default/a",
	} {
		g := newGitOps(t)
		g.forge.Commit(forgetest.DefaultBranch, forgetest.Files{pathOfA: manifest})
		g.apply().want("a", "waiting", standing)
		for _, r := range g.forge.Open() {
			if strings.Contains(r.Title, "default/a") {
				t.Errorf("it opened %q", r.Title)
			}
		}
	}
}

func TestTheWorkingTreeIsEditedInPlace(t *testing.T) {
	g := newGitOps(t)
	g.useWorkingTree()
	g.apply().want("a", "waiting", "there is no file "+filepath.Join(g.dir, pathOfA))

	write(t, filepath.Join(g.dir, pathOfA), manifestOf("a", "v1.32.0"))
	g.after(10)
	got, err := os.ReadFile(filepath.Join(g.dir, pathOfA))
	must(t, err)
	if string(got) != manifestOf("a", "v1.33.2") {
		t.Errorf("the manifest is %s", got)
	}
	g.after(60).want("a", "upgrading 1.32.0", "written to the working tree")
}
