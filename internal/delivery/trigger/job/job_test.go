package job

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"drover/internal/delivery/saas"
	"drover/internal/delivery/trigger"
	"drover/internal/delivery/trigger/plan"
	"drover/internal/lib/problem"
	"drover/internal/policy/brake"
	"drover/internal/runtime/daemon"
	"drover/internal/runtime/state"
	"drover/internal/sim/statetest"
)

func TestEachFileIsAQuietTaskOnceTheStoreIsAccepted(t *testing.T) {
	var log bytes.Buffer
	store := state.NewMemory()
	j := New(Config{Engine: &trigger.Engine{Store: store, Now: time.Now}, Log: slog.New(slog.NewTextHandler(&log, nil))})
	in := trigger.Input{
		Files:    []*saas.File{{Name: "good"}, {Name: "bad", Problems: problem.List{{Message: "wrong"}}}},
		Launcher: func(*saas.File) trigger.Launcher { return nil },
		Book:     func(context.Context, state.Store, bool) (brake.Book, problem.List) { return brake.Book{}, nil },
	}
	if _, err := j.Begin(t.Context(), in); !errors.Is(err, trigger.ErrNoState) {
		t.Fatalf("an empty store gave %v", err)
	}
	statetest.Put(t, store, plan.Images.Integration()+"/key", `""`)
	work, err := j.Begin(t.Context(), in)
	statetest.Is(t, err, nil)
	for i, want := range []daemon.Verdict{daemon.OK, daemon.Invalid} {
		if got := work.Tasks[i].Run(t.Context()).Verdicts[plan.Configs.Integration()]; got != want {
			t.Errorf("%s has verdict %d, want %d", work.Tasks[i].Key, got, want)
		}
	}
	in.Files = in.Files[:1]
	_, err = j.Begin(t.Context(), in)
	statetest.Is(t, err, nil)
	if files := j.Latest().Files; len(files) != 1 || files[0].Name != "good" || log.Len() > 0 {
		t.Errorf("latest is %v, and the log %q", files, &log)
	}
}
