package state

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"os"
	"strings"
)

type sqliteStore struct {
	db       *sql.DB
	path     string
	readOnly bool
	scratch  string // a folder to remove on closing, if db is a private copy

	get, insert, update, remove *sql.Stmt
	writes                      writeQueue
}

// prepare compiles the statements, which costs more than running one. Closing the database frees them.
func (s *sqliteStore) prepare() (err error) {
	statement := func(query string) *sql.Stmt {
		prepared, failure := s.db.Prepare(query)
		err = cmp.Or(err, failure)
		return prepared
	}
	s.get = statement(`SELECT value, revision FROM documents WHERE key = ?`)
	s.insert = statement(`INSERT INTO documents (value, revision, key) VALUES (coalesce(?, x''), ?, ?) ON CONFLICT DO NOTHING`)
	s.update = statement(`UPDATE documents SET value = coalesce(?, x''), revision = ? WHERE key = ? AND revision = ?`)
	s.remove = statement(`DELETE FROM documents WHERE key = ?`)
	return err
}

func (s *sqliteStore) Get(ctx context.Context, key string) (Doc, error) {
	var doc Doc
	err := s.get.QueryRowContext(ctx, key).Scan(&doc.Value, &doc.Revision)
	if errors.Is(err, sql.ErrNoRows) {
		return Doc{}, ErrNotFound
	}
	return doc, err
}

func (s *sqliteStore) Put(ctx context.Context, key string, value []byte, rev Revision) (Revision, error) {
	if key == "" {
		return "", ErrEmptyKey
	}
	// Random, not counted, so that a deleted and rewritten document never has an old revision again.
	next := rand.Text()
	statement, args := s.insert, []any{value, next, key}
	if rev != "" {
		statement, args = s.update, append(args, string(rev))
	}
	changed, err := s.write(ctx, statement, args...)
	if err != nil {
		return "", err
	}
	if changed == 0 {
		return "", ErrConflict
	}
	return Revision(next), nil
}

func (s *sqliteStore) List(ctx context.Context, prefix string) ([]string, error) {
	rows, err := s.db.QueryContext(ctx, `SELECT key FROM documents WHERE key >= ? ORDER BY key`, prefix)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var keys []string
	for rows.Next() {
		var key string
		if err := rows.Scan(&key); err != nil {
			return nil, err
		}
		if !strings.HasPrefix(key, prefix) {
			break
		}
		keys = append(keys, key)
	}
	return keys, rows.Err()
}

func (s *sqliteStore) Delete(ctx context.Context, key string) error {
	_, err := s.write(ctx, s.remove, key)
	return err
}

func (s *sqliteStore) write(ctx context.Context, statement *sql.Stmt, args ...any) (changed int64, err error) {
	if s.readOnly {
		return 0, ErrReadOnly
	}
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	// A write that has begun is seen through, so that the caller knows whether it landed.
	return s.writes.run(s.db, &write{statement: statement, args: args})
}

func (s *sqliteStore) Close() error {
	err := s.db.Close()
	if s.scratch != "" {
		err = errors.Join(err, os.RemoveAll(s.scratch))
	}
	return err
}

func (s *sqliteStore) String() string { return s.path }

// unwritten stands for a file that nobody has written yet, opened read-only.
type unwritten struct {
	Store
	path string
}

func (unwritten) Put(context.Context, string, []byte, Revision) (Revision, error) {
	return "", ErrReadOnly
}

func (unwritten) Delete(context.Context, string) error { return ErrReadOnly }

func (u unwritten) String() string { return u.path }
