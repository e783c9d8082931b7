package state

import (
	"database/sql"
	"sync"
	"sync/atomic"
	"time"
)

// maxLinger bounds how long a write waits for others to join it.
const maxLinger = 5 * time.Millisecond

// write is one statement that changes the file, and its outcome.
type write struct {
	statement *sql.Stmt
	args      []any

	changed int64
	err     error
}

// group is the writes of one transaction. done is closed once each has its outcome.
type group struct {
	writes []*write
	done   chan struct{}
}

// writeQueue commits concurrent writes together, since syncing the file costs far more than a statement.
// No write returns before its commit is on disk, and no read sees it before then.
type writeQueue struct {
	mu sync.Mutex
	// open is the group that still takes writes.
	open *group
	// linger is how long the last commit took if several writers shared it, and else zero: a lone writer never waits.
	linger atomic.Int64
}

// run returns how many rows the write changed. The first writer of a group commits for all of it.
func (q *writeQueue) run(db *sql.DB, w *write) (changed int64, err error) {
	g, first := q.join(w)
	if first {
		q.lead(db, g)
	}
	<-g.done
	return w.changed, w.err
}

func (q *writeQueue) join(w *write) (g *group, first bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	first = q.open == nil
	if first {
		q.open = &group{done: make(chan struct{})}
	}
	q.open.writes = append(q.open.writes, w)
	return q.open, first
}

// lead commits a group. Others join it during the pause, and while it waits for the connection and the file's lock.
func (q *writeQueue) lead(db *sql.DB, g *group) {
	defer close(g.done)
	time.Sleep(time.Duration(q.linger.Load()))
	tx, err := db.Begin()
	q.mu.Lock()
	q.open = nil
	q.mu.Unlock()

	began := time.Now()
	if err == nil {
		err = commit(tx, g.writes)
	}
	if err != nil {
		for _, w := range g.writes {
			w.changed, w.err = 0, err
		}
	}
	var linger time.Duration
	if len(g.writes) > 1 {
		linger = min(time.Since(began), maxLinger)
	}
	q.linger.Store(int64(linger))
}

// commit gives each write its outcome, or returns an error that is the outcome of all.
func commit(tx *sql.Tx, writes []*write) error {
	for _, w := range writes {
		w.exec(tx.Stmt(w.statement))
		if w.err == nil {
			continue
		}
		// One bad write must not fail the others, so each is tried by itself. After some
		// errors SQLite has rolled back already, and then this rollback fails.
		_ = tx.Rollback()
		for _, each := range writes {
			each.exec(each.statement)
		}
		return nil
	}
	return tx.Commit()
}

func (w *write) exec(statement *sql.Stmt) {
	var result sql.Result
	result, w.err = statement.Exec(w.args...)
	if w.err == nil {
		w.changed, w.err = result.RowsAffected()
	}
}
