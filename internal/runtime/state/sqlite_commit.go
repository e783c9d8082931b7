package state

import (
	"database/sql"
	"sync"
)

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
}

// run returns how many rows the write changed. The first writer of a group commits for all of it.
func (q *writeQueue) run(db *sql.DB, w *write) (changed int64, err error) {
	g, first := q.join(w)
	if first {
		// Others join while this waits for the connection and for the file's lock.
		tx, err := db.Begin()
		q.seal()
		if err == nil {
			err = commit(tx, g.writes)
		}
		if err != nil {
			for _, each := range g.writes {
				each.changed, each.err = 0, err
			}
		}
		close(g.done)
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

func (q *writeQueue) seal() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.open = nil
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
