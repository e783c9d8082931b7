package job

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"drover/internal/delivery/deploy"
	"drover/internal/delivery/queue"
	"drover/internal/delivery/saas"
	"drover/internal/lib/problem"
	"drover/internal/policy/brake"
)

const (
	// dataShelfLife lets a burst of deploys share one reading of the data.
	dataShelfLife = 10 * time.Second
	// patience is how long a request outlives its saas file or environment, which may be missing only for a moment.
	patience = 24 * time.Hour
)

// Data is one reading of the data.
type Data struct {
	Set *saas.Set
	// Problems are those of the settings. An error among them stops every deploy.
	Problems problem.List
	// Book reads the brakes as they are now.
	Book func(context.Context) brake.Book
	// Deploy runs one to its end, or until the context ends.
	Deploy func(context.Context, deploy.Unit, queue.Request) *deploy.Outcome
}

// latestData shares readings between workers.
type latestData struct {
	load func(context.Context) (*Data, error)

	// begun counts the readings.
	begun atomic.Int64

	mu    sync.Mutex
	ended time.Time
	data  *Data
	err   error
}

// mark names this moment, for after.
func (l *latestData) mark() int64 { return l.begun.Load() }

// after returns data whose reading began after a request was seen. Older data could lack the very change that was asked for.
func (l *latestData) after(ctx context.Context, seen int64) (*Data, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.begun.Load() == seen || time.Since(l.ended) > dataShelfLife {
		l.begun.Add(1)
		l.data, l.err = l.load(ctx)
		l.ended = time.Now()
	}
	return l.data, l.err
}

// verdict is what becomes of a request. At most one field is set.
type verdict struct {
	unit deploy.Unit
	// hold says why it waits, and drop why it never will run.
	hold, drop string
	// err is a mistake that keeps it waiting.
	err error
}

func (d *Data) judge(request queue.Request, book brake.Book, now time.Time) verdict {
	if d.Problems.Failed() {
		return verdict{err: d.Problems.Errors()[0]}
	}
	unit, problems := deploy.Find(d.Set, request.SaasFile, request.Environment)
	if problems.Failed() {
		cause := problems.Errors()[len(problems.Errors())-1]
		// A file that cannot be read may be the one that is asked for.
		unreadable := d.Set.Problems.Failed() || slices.ContainsFunc(d.Set.Files, func(f *saas.File) bool {
			return (f.Name == request.SaasFile || f.Name == "") && (f.Problems.Failed() || f.Incomplete)
		})
		switch {
		case unreadable:
			return verdict{err: cause}
		case now.Sub(request.Since) >= patience:
			return verdict{drop: cause.Error()}
		}
		return verdict{hold: fmt.Sprintf("%v; it is dropped at %s", cause, request.Since.Add(patience).Format(time.RFC3339))}
	}
	for _, t := range unit.File.Targets {
		if t.Disable || t.Environment() != request.Environment {
			continue
		}
		if stop := book.Stops(brake.Triggers, t.Delivery(), now); stop != nil {
			return verdict{hold: stop.Message}
		}
	}
	return verdict{unit: unit}
}
