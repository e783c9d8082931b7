package datarepo_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"drover/internal/client/outbound"
	"drover/internal/data/appinterface"
	"drover/internal/data/datarepo"
	"drover/internal/sim/forgetest"
)

const (
	spec      = "data/fleet/a b.yml"
	original  = "---\r\n# café\r\nclusters:\r\n"
	automerge = "bot/automerge"
	trunk     = forgetest.DefaultBranch
)

type rig struct {
	*testing.T
	*forgetest.Server
	repo  datarepo.Repo
	token string
	// creation is the path that opens a request.
	creation string
}

func onBoth(t *testing.T, test func(r *rig)) {
	t.Parallel()
	for kind, creation := range map[forgetest.Kind]string{forgetest.GitLab: "/merge_requests", forgetest.GitHub: "/pulls"} {
		t.Run(string(kind), func(t *testing.T) {
			r := &rig{T: t, token: forgetest.Token, creation: creation}
			r.Server = forgetest.New(t, kind, forgetest.Files{spec: original, "README": "hi\n"})
			var err error
			r.repo, err = datarepo.Remote(datarepo.Options{
				URL: r.URL + ".git", GitHub: kind == forgetest.GitHub, DataDir: "data", Transport: outbound.NewTransport(outbound.Options{UserAgent: "test"}),
				Token: func(context.Context) (string, error) { return r.token, nil },
			})
			if err != nil {
				t.Fatal(err)
			}
			test(r)
		})
	}
}

func addLine(doc *appinterface.Doc, line string) datarepo.Edit {
	return datarepo.Edit{Doc: doc, Apply: func(src []byte) ([]byte, error) {
		if bytes.Contains(src, []byte(line)) {
			return src, nil
		}
		return append(src, line...), nil
	}}
}

func adding(lines ...string) datarepo.Change {
	c := datarepo.Change{
		Key: "k", Title: "Update", Description: "Clusters:\n/merge\n -->\n\n/lgtm", CommitMessage: "update",
		BranchPrefix: "drover/fleet-", Labels: []string{"Fleet"}, AutoMerge: automerge,
	}
	for _, line := range lines {
		c.Edits = append(c.Edits, addLine(&appinterface.Doc{Path: "/fleet/a b.yml"}, line))
	}
	return c
}

// propose also checks that a preview foretells the result, and that only the states that say so write.
func (r *rig) propose(c datarepo.Change, want datarepo.State) datarepo.Outcome {
	r.Helper()
	foretold := datarepo.Planned
	if want == datarepo.Open || want == datarepo.Unchanged {
		foretold = want
	}
	r.Writes()
	preview, err := r.repo.Preview(r.Context(), c)
	if writes := r.Writes(); err != nil || preview.State != foretold || writes != nil {
		r.Fatalf("preview: %+v, %v, writes %v; want %s", preview, err, writes, foretold)
	}
	got, err := r.repo.Propose(r.Context(), c)
	if writes := r.Writes(); err != nil || got.State != want || got.Diff != preview.Diff || (writes != nil) != (foretold == datarepo.Planned) {
		r.Fatalf("propose: %+v, %v, writes %v; want %s", got, err, writes, want)
	}
	return got
}

func (r *rig) fails(c datarepo.Change, want string) {
	r.Helper()
	_, err := r.repo.Propose(r.Context(), c)
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cr3t") {
		r.Fatalf("got %v, want an error with %q and no token", err, want)
	}
}

// only returns the one open request, having checked its file and labels.
func (r *rig) only(content string, labels ...string) forgetest.Request {
	r.Helper()
	open := r.Open()
	if len(open) != 1 || r.File(open[0].Branch, spec) != content || !slices.Equal(open[0].Labels, labels) {
		r.Fatalf("open: %+v; want one, with %q and labels %v", open, content, labels)
	}
	return open[0]
}

func TestARequestIsOpenedUpdatedAndClosed(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.propose(adding(), datarepo.Unchanged)
		opened := r.propose(adding("- a\n"), datarepo.Opened)
		if !strings.HasPrefix(opened.URL, r.URL) || !strings.Contains(opened.Diff, "+- a") {
			r.Errorf("outcome: %+v", opened)
		}
		first := r.only(original+"- a\n", "Fleet", automerge)
		r.Commit(trunk, forgetest.Files{"README": "unrelated\n"})
		r.propose(adding("- a\n"), datarepo.Open)

		r.Commit(trunk, forgetest.Files{spec: original + "- theirs\n"})
		r.propose(adding("- a\n", "- b\n"), datarepo.Updated)
		if now := r.only(original+"- theirs\n- a\n- b\n", "Fleet", automerge); now.Number != first.Number {
			r.Error("the request was replaced")
		}
		r.propose(adding("- theirs\n"), datarepo.Closed)
		if len(r.Open()) != 0 || r.File(first.Branch, spec) != "" {
			r.Error("the request or its branch is left")
		}
	})
}

func TestABranchLeftByAMergeIsUsedAgain(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.propose(adding("- a\n"), datarepo.Opened)
		first := r.Open()[0]
		r.Merge(first.Number)
		r.propose(adding("- a\n"), datarepo.Unchanged)
		r.propose(adding("- b\n"), datarepo.Opened)
		if next := r.only(original+"- a\n- b\n", "Fleet", automerge); next.Branch != first.Branch {
			r.Errorf("branch %s, want %s", next.Branch, first.Branch)
		}
	})
}

func TestPeoplesWorkIsNeverOverwritten(t *testing.T) {
	for name, meddle := range map[string]func(*forgetest.Server, string, forgetest.Files){
		"commit": (*forgetest.Server).Commit, "amend": (*forgetest.Server).Amend,
	} {
		for _, path := range []string{spec, "README", "new"} {
			t.Run(name+" "+path, func(t *testing.T) {
				onBoth(t, func(r *rig) {
					r.propose(adding("- a\n"), datarepo.Opened)
					branch, theirs := r.Open()[0].Branch, original+"- a\n- by hand\n"
					meddle(r.Server, branch, forgetest.Files{path: theirs})
					r.propose(adding("- a\n"), datarepo.Updated)
					r.only(r.File(branch, spec), "Fleet")
					r.propose(adding("- a\n"), datarepo.Open)
					r.fails(adding("- b\n"), "someone else's commits")
					r.propose(adding(), datarepo.Closed)
					r.propose(adding("- b\n"), datarepo.Opened)
					r.only(original+"- b\n", "Fleet", automerge)
					r.propose(adding("- b\n"), datarepo.Open)
					if got := r.File(branch, path); got != theirs {
						r.Errorf("their file is now %q", got)
					}
				})
			})
		}
	}
}

func TestARebasedCommitIsStillDrovers(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.propose(adding("- a\n"), datarepo.Opened)
		r.Commit(trunk, forgetest.Files{spec: "# top\n" + original})
		r.Rebase(r.Open()[0].Branch, forgetest.Files{spec: "# top\n" + original + "- a\n"})
		r.propose(adding("- a\n"), datarepo.Open)
		r.propose(adding("- b\n"), datarepo.Updated)
		r.only("# top\n"+original+"- b\n", "Fleet", automerge)
	})
}

func TestAutoMergeComesOffBeforeTheCommitThatNeedsReview(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.propose(adding("- a\n"), datarepo.Opened)
		risky := adding("- b\n")
		risky.AutoMerge = ""
		r.Fail("POST", "/commits", 500)
		r.fails(risky, "500")
		r.only(original+"- a\n", "Fleet")
		r.propose(risky, datarepo.Updated)
		r.only(original+"- b\n", "Fleet")
		r.propose(adding("- a\n"), datarepo.Updated)
		r.only(original+"- a\n", "Fleet", automerge)

		r.Edit(1, func(q *forgetest.Request) { q.Description = "rewritten" })
		r.fails(risky, "needs a review")
		r.only(original+"- a\n", "Fleet", automerge)
		r.propose(adding("- a\n"), datarepo.Updated)
		r.propose(risky, datarepo.Updated)
		r.only(original+"- b\n", "Fleet")
	})
}

func TestAPersonMayHoldARequestBack(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.propose(adding("- a\n"), datarepo.Opened)
		r.Edit(1, func(q *forgetest.Request) { q.Title, q.Labels = "Draft: wait", []string{"Fleet", "hold"} })
		r.propose(adding("- a\n"), datarepo.Open)
		r.propose(adding("- b\n"), datarepo.Updated)
		if got := r.only(original+"- b\n", "Fleet", "hold"); got.Title != "Draft: wait" {
			r.Errorf("title %q", got.Title)
		}
	})
}

func TestALostAnswerMakesNoDuplicate(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.LoseAnswer("POST", "/commits")
		r.fails(adding("- a\n"), "commit to branch")
		r.Fail("POST", r.creation, 502)
		r.fails(adding("- a\n"), "open a request")
		r.LoseAnswer("POST", r.creation)
		r.propose(adding("- a\n"), datarepo.Opened)
		r.only(original+"- a\n", "Fleet", automerge)
		r.Edit(1, func(q *forgetest.Request) { q.Labels = nil })
		r.propose(adding("- a\n"), datarepo.Updated)
		r.only(original+"- a\n", "Fleet", automerge)
	})
}

func TestCloseOthersClosesOnlyDroversOwnOnAnyPage(t *testing.T) {
	onBoth(t, func(r *rig) {
		for _, key := range []string{"old", "kept", "other label"} {
			c := adding("- a\n")
			c.Key, c.Title = key, key
			if key == "other label" {
				c.Labels = []string{"SAPM"}
			}
			r.propose(c, datarepo.Opened)
		}
		r.Edit(2, func(q *forgetest.Request) { q.Title = "Draft: kept" })
		copied := r.Open()[0]
		copied.Fork = true
		r.Add(copied)
		for n := range 230 {
			r.Add(forgetest.Request{Branch: fmt.Sprint("b", n), Title: "old", Labels: []string{"Fleet"}})
		}
		closed, err := r.repo.CloseOthers(r.Context(), "Fleet", func(title string) bool { return title == "kept" })
		if open := r.Open(); err != nil || len(closed) != 1 || len(open) != 233 || open[0].Number != 2 {
			r.Errorf("closed %v, %v; %d are open", closed, err, len(open))
		}
	})
}

func TestARequestOfQontractReconcileIsNotRepeated(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.Add(forgetest.Request{Branch: "drover/fleet-0a0a0a", Title: "Update"})
		r.propose(adding("- a\n"), datarepo.Open)
	})
}

func TestLongTextIsCutToFit(t *testing.T) {
	onBoth(t, func(r *rig) {
		c := adding("- a\n")
		c.Title, c.Description = strings.Repeat("é --> ", 100), strings.Repeat("é", 70000)
		r.propose(c, datarepo.Opened)
		r.propose(c, datarepo.Open)
	})
}

func TestANewerDroversRequestIsRefused(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.propose(adding("- a\n"), datarepo.Opened)
		r.Edit(1, func(q *forgetest.Request) {
			q.Description = strings.Replace(q.Description, `"version":1`, `"version":2`, 1)
		})
		r.fails(adding(), "newer drover")
	})
}

func TestBadFilesWriteNothing(t *testing.T) {
	onBoth(t, func(r *rig) {
		c := adding()
		c.Edits = []datarepo.Edit{addLine(&appinterface.Doc{Path: "/new.yml"}, "x")}
		if got, err := r.repo.Preview(r.Context(), c); err != nil || got.State != datarepo.Unchanged {
			r.Errorf("preview of a file not merged yet: %+v, %v", got, err)
		}
		r.fails(c, "data/new.yml is not on branch trunk")
		c.Edits[0].Doc.Path = "/../README"
		r.fails(c, "not a path inside the data folder")
		if writes := r.Writes(); writes != nil {
			r.Errorf("wrote %v", writes)
		}
	})
}

func TestFailuresHideTheTokenAndPass(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.token = "expired-s3cr3t"
		r.fails(adding("- a\n"), "401")
		r.token = forgetest.Token + "\n"
		r.Fail("GET", r.creation, 200)
		r.fails(adding("- a\n"), "not the JSON expected")
		r.Fail("GET", "a b.yml", 503)
		r.propose(adding("- a\n"), datarepo.Opened)
	})
}

func TestRefusalGivesTheHostsReason(t *testing.T) {
	onBoth(t, func(r *rig) {
		for body, want := range map[string]string{
			`{"message":"You are not allowed to push\ninto this branch"}`:         "You are not allowed to push into this branch",
			`{"message":["Another open merge request exists","Try !5"]}`:          "Another open merge request exists; Try !5",
			`{"message":{"title":["is too long"],"labels":["are unknown"]}}`:      "labels are unknown; title is too long",
			`{"error":"insufficient_scope","error_description":"It needs api"}`:   "insufficient_scope; It needs api",
			`{"message":"Failed","errors":[{"code":"custom","message":"No go"}]}`: "Failed; No go",
			`{"errors":[{"field":"base","code":"invalid"},"plain"]}`:              "base invalid; plain",
			`{"message":"` + forgetest.Token + ` is revoked"}`:                    "[redacted] is revoked",
		} {
			r.FailWith("POST", "/commits", 400, body)
			r.fails(adding("- a\n"), "400 Bad Request: "+want)
		}
	})
}
