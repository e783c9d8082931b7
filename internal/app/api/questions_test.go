package api_test

import (
	"io"
	"testing"
	"time"

	"drover/internal/app/api"
	"drover/internal/app/jobs"
	"drover/internal/app/ordering"
	"drover/internal/app/workspace"
	"drover/internal/lib/problem"
	"drover/internal/runtime/state"
)

func TestAReaderCannotBorrowTheLoginForAnotherOrganization(t *testing.T) {
	w := workspace.New(workspace.Host{Stderr: io.Discard, Getenv: func(string) string { return "" }, Now: time.Now}, workspace.Config{})
	_, err := w.Load(t.Context(), nil)
	must(t, err)
	desk := ordering.Desk{Upgrades: jobs.NewUpgrades(w, jobs.UpgradesConfig{}), Store: state.NewMemory()}
	_, err = (&api.Status{Scope: api.Scope{OrgIDs: []string{"org-other"}}}).Answer(t.Context(), desk)
	if !problem.IsUsage(err) {
		t.Errorf("got %v, want a refusal", err)
	}
}
