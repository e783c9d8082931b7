package cli_test

import (
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"drover/internal/sim/forgetest"
	"drover/internal/sim/ocmsim"
)

const writeBackTitle = "[create_clusters_updates_mr] clusters updates"

func specAt(version string) string {
	return "spec:\n  channel: stable\n  version: " + version + "  # follows OCM"
}

func running(version string, names ...string) (clusters []ocmsim.Cluster) {
	for _, name := range names {
		clusters = append(clusters, ocmsim.Cluster{Name: name, Version: version})
	}
	return clusters
}

// forge serves the files as they are now, and sends edits there.
func (x *managed) forge(kind forgetest.Kind) *forgetest.Server {
	forge := forgetest.New(x.t, kind, maps.Clone(x.files))
	x.vars["DROVER_REPO"], x.vars["DROVER_REPO_KIND"] = forge.URL, string(kind)
	return forge
}

// wantOnDisk checks that a cluster's file is as it was, but for what follows ocm.
func (x *managed) wantOnDisk(name, org, rest string) {
	x.t.Helper()
	got, err := os.ReadFile(filepath.Join(x.dir, clusterPath(name)))
	if x.must(err); string(got) != clusterText(name, org, rest) {
		x.t.Errorf("%s is:\n%s", name, got)
	}
}

// wantRequest checks that one request is open, with these versions of shop's clusters.
func wantRequest(t *testing.T, forge *forgetest.Server, versions map[string]string) forgetest.Request {
	t.Helper()
	open := forge.Open()
	if len(open) != 1 {
		t.Fatalf("open requests: %+v", open)
	}
	for name, version := range versions {
		if got := forge.File(open[0].Branch, clusterPath(name)); got != clusterText(name, "shop", specAt(version)) {
			t.Errorf("%s should have %s:\n%s", name, version, got)
		}
	}
	return open[0]
}

func TestWriteBackLeadsToOneAnnouncement(t *testing.T) {
	for _, kind := range []forgetest.Kind{forgetest.GitLab, forgetest.GitHub} {
		x := newManaged(t, running("4.16.9", "prod-1"), nil)
		x.cluster("prod-1", "shop", specAt("4.16.8"))
		x.mark("prod-1-4.16.8", `"4.16.8"`)
		forge := x.forge(kind)
		x.run(3, "write-back plan --detailed-exitcode", `~ prod-1: 4.16.8 -> 4.16.9`)
		x.run(0, "run --once --dry-run --jobs write-back", "would write the version back")
		if writes := forge.Writes(); len(writes) > 0 {
			t.Fatalf("a plan wrote %v", writes)
		}
		x.run(0, "run --once --jobs announcements,write-back", `wrote the version back.*"opened"`)
		x.posted()
		request := wantRequest(t, forge, map[string]string{"prod-1": "4.16.9"})
		wantText(t, request.Branch, `^create_clusters_updates_mr-[0-9a-f]{6}$`)
		wantText(t, request.Description, `(?m)^/lgtm$`)
		if request.Title != writeBackTitle || len(request.Labels) > 0 {
			t.Errorf("got %+v", request)
		}
		forge.Writes()
		x.run(0, "write-back apply", "Waiting for http")
		if writes := forge.Writes(); len(writes) > 0 {
			t.Errorf("a second pass wrote %v", writes)
		}

		forge.Merge(request.Number)
		x.write(clusterPath("prod-1"), forge.File(forgetest.DefaultBranch, clusterPath("prod-1")))
		x.run(0, "run --once --jobs announcements,write-back")
		x.run(0, "run --once --jobs announcements,write-back")
		x.posted(prod1Runs)
		x.wantMark("prod-1-4.16.9", `"4.16.9"`)
	}
}

func TestWriteBackComparesVersionsAndFailsEachFileAlone(t *testing.T) {
	x := newManaged(t, slices.Concat(running("4.16.10", "patch"), running("4.17.0", "candidate", "ahead", "short", "empty", "no-spec"), []ocmsim.Cluster{
		{Name: "fast", Version: "4.17.0", Channel: "fast-4.17"}, {Name: "asleep", Version: "4.17.0", State: "hibernating"},
	}), nil)
	before := map[string]string{
		"patch": "4.16.9", "candidate": "4.17.0-rc.1", "empty": `""`, "ahead": "4.17.1", "short": "4.16", "fast": "4.17.0", "asleep": "4.16.9", "absent": "4.16.9",
	}
	for name, version := range before {
		x.cluster(name, "shop", specAt(version))
	}
	x.cluster("no-spec", "shop", "")
	x.cluster("lost", "nowhere", specAt("4.16.9"))
	x.run(1, "write-back apply", `error: .*ahead.yml:7: .*is 4.17.1, but the cluster runs 4.17.0`, `error: .*short.yml:7: .*4\.16`, `error: .*no-spec.yml.*no spec`,
		`error: .*lost.yml.*nowhere`, `warning: .*fast.yml:6: .*OCM has fast`, "asleep is skipped: its state is hibernating", "absent is skipped", "3 versions behind, 4 errors")
	maps.Copy(before, map[string]string{"patch": "4.16.10", "candidate": "4.17.0", "empty": `"4.17.0"`})
	for name, version := range before {
		x.wantOnDisk(name, "shop", specAt(version))
	}
	if events := x.Events(); len(events) > 0 {
		t.Errorf("OCM was changed: %v", events)
	}
}

func TestWriteBackMatchesByIDWithinTheOrganization(t *testing.T) {
	x := newManaged(t,
		[]ocmsim.Cluster{{Name: "renamed", ID: "kept", Version: "4.16.9"}, {Name: "rebuilt", Version: "4.16.9"}, {Name: "twin", Version: "4.16.9"}, {Name: "twin", ID: "t2", SubscriptionID: "s2", ExternalID: "u2", Version: "4.16.9"}},
		running("4.17.0", "by-id", "namesake"))
	x.cluster("by-id", "shop", "spec: {id: kept, version: 4.16.8}")
	x.cluster("rebuilt", "shop", "spec: {id: gone, version: 4.16.8}")
	x.cluster("namesake", "shop", "spec: {version: 4.16.8}")
	x.cluster("twin", "shop", "spec: {version: 4.16.8}")
	x.cluster("other", "bank", "spec: {id: kept, version: 4.16.8}")
	x.run(1, "write-back apply", "2 clusters of this name; set spec.id", "1 version behind, 1 error")
	x.run(1, "run --once --jobs write-back", `"no version is written back".*"rebuilt"`)
	x.wantOnDisk("by-id", "shop", "spec: {id: kept, version: 4.16.9}")
}

func TestWriteBackHonoursBothDisables(t *testing.T) {
	const off = "disable: {integrations: [ocm-clusters]}\n"
	x := newManaged(t, running("4.16.9", "prod-1"), running("4.16.9", "prod-2"))
	x.cluster("prod-1", "shop", off+specAt("4.16.8"))
	x.cluster("prod-2", "bank", specAt("4.16.8"))
	x.org("bank", off)
	x.run(0, "write-back apply", "0 clusters: 0 versions behind")
	x.run(2, "qontract-reconcile ocm-clusters", "not provided.*drover write-back apply")
}

func TestWriteBackUpdatesAndClosesItsRequest(t *testing.T) {
	x := newManaged(t, running("4.16.9", "prod-1", "prod-2"), nil)
	x.cluster("prod-1", "shop", specAt("4.16.8"))
	x.cluster("prod-2", "shop", specAt("4.16.8"))
	forge := x.forge(forgetest.GitLab)
	theirs := forge.Add(forgetest.Request{Title: writeBackTitle, Branch: "create_clusters_updates_mr-abc123"})
	x.run(0, "write-back apply", "Waiting for")
	forge.Edit(theirs, func(r *forgetest.Request) { r.Closed = true })
	x.run(0, "write-back apply --write-back-label bot/automerge", "was opened")
	first := wantRequest(t, forge, map[string]string{"prod-1": "4.16.9", "prod-2": "4.16.9"})
	if !slices.Equal(first.Labels, []string{"bot/automerge"}) {
		t.Errorf("labels: %v", first.Labels)
	}

	x.must(x.RemoveCluster("prod-1"))
	x.must(x.AddCluster("org-shop", ocmsim.Cluster{Name: "prod-1", ID: "new", SubscriptionID: "new", ExternalID: "new", Version: "4.16.10"}))
	x.run(0, "write-back apply", "was updated")
	wantRequest(t, forge, map[string]string{"prod-1": "4.16.10", "prod-2": "4.16.9"})
	wantText(t, forge.Open()[0].Description, `(?m)^/lgtm$`)

	x.Inject(ocmsim.Fault{Path: "/clusters", Status: http.StatusForbidden})
	x.run(1, "write-back apply", "organization shop: list its clusters")
	wantRequest(t, forge, map[string]string{"prod-1": "4.16.10"})

	x.cluster("prod-1", "shop", specAt("4.16.10"))
	x.cluster("prod-2", "shop", specAt("4.16.9"))
	x.run(3, "write-back plan --detailed-exitcode", "would close")
	x.run(0, "write-back apply", "was closed")
	if open := forge.Open(); len(open) > 0 {
		t.Errorf("still open: %+v", open)
	}
}

func TestWriteBackComparesAgainWithTheDefaultBranch(t *testing.T) {
	names := []string{"behind", "current", "newer", "garbled", "rebuilt", "unmerged"}
	x := newManaged(t, running("4.16.9", names...), nil)
	for _, name := range names {
		x.cluster(name, "shop", specAt("4.16.7"))
	}
	delete(x.files, clusterPath("unmerged"))
	for name, spec := range map[string]string{"behind": specAt("4.16.8"), "current": specAt("4.16.9"), "newer": specAt("4.16.10"), "garbled": specAt("soon"), "rebuilt": "spec: {id: other, version: 4.1.0}"} {
		x.files[clusterPath(name)] = clusterText(name, "shop", spec)
	}
	forge := x.forge(forgetest.GitLab)
	x.run(1, "write-back apply", "~ behind: 4.16.8 -> 4.16.9", "unmerged is skipped: .*not on the default branch", "rebuilt is skipped", "error: .*garbled.*soon", "1 version behind, 1 error")
	wantRequest(t, forge, map[string]string{"behind": "4.16.9", "current": "4.16.9", "newer": "4.16.10", "garbled": "soon"})
}

func TestWriteBackFailsOneOrganizationAlone(t *testing.T) {
	x := newManaged(t, running("4.16.9", "prod-1"), running("4.16.9", "prod-2"))
	x.cluster("prod-1", "shop", specAt("4.16.8"))
	x.cluster("prod-2", "bank", specAt("4.16.8"))
	x.Inject(ocmsim.Fault{Path: "/clusters", Status: http.StatusForbidden})
	x.run(1, "write-back apply", "list its clusters", "1 version behind, 1 error. Written")
	x.run(0, "write-back apply -o json", `"to": "4.16.9",\s+"outcome": "done"`)
	x.wantOnDisk("prod-1", "shop", specAt("4.16.9"))
	x.wantOnDisk("prod-2", "bank", specAt("4.16.9"))
}
