package state

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	applicationID = 0x64727672 // "drvr", in the file's header
	sqliteFormat  = 1          // in user_version

	// The file keeps SQLite's rollback journal: in WAL mode even a reader creates files beside it.
	// EXTRA also syncs the journal's removal, without which a power cut could undo a recorded intent.
	forWriting = "mode=rw&_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=synchronous(EXTRA)"
	forReading = "mode=ro&_pragma=busy_timeout(30000)"
	forPeeking = "mode=ro&immutable=1"
)

var errForeign = errors.New("not a drover state file; it was left untouched")

// DefaultPath is drover/state.db under the user's state folder, or "" where the environment names no home.
func DefaultPath(getenv func(string) string) string {
	if dir := getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "drover", "state.db")
	}
	if home := getenv("HOME"); home != "" {
		return filepath.Join(home, ".local", "state", "drover", "state.db")
	}
	return ""
}

// OpenSQLite opens a state file, which several processes may share. For writing it creates the file and its
// folders as needed. Read-only, it creates and changes nothing there, and a missing file is an empty store.
func OpenSQLite(path string, readOnly bool) (Store, error) {
	if path == "" {
		return nil, errors.New("no state file is named: give --state, or set HOME or XDG_STATE_HOME")
	}
	open := openForWriting
	if readOnly {
		open = openForReading
	}
	s, err := open(path)
	if err != nil {
		return nil, fmt.Errorf("state %s: %w", path, err)
	}
	return s, nil
}

func openForWriting(path string) (Store, error) {
	err := peek(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = createPrivate(path)
	}
	if err != nil {
		return nil, err
	}
	db, err := connect(path, forWriting)
	if err != nil {
		return nil, err
	}
	if err := initialise(db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s := &sqliteStore{db: db, path: path}
	if err := s.prepare(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func openForReading(path string) (Store, error) {
	err := peek(path)
	if errors.Is(err, fs.ErrNotExist) {
		return unwritten{NewMemory(), path}, nil
	}
	if err != nil {
		return nil, err
	}
	s, err := startReading(&sqliteStore{path: path, readOnly: true}, path, forReading)
	if !hasCode(err, sqlite3.SQLITE_READONLY_ROLLBACK) {
		return s, err
	}
	// A writer died in mid-commit. Undoing that is a write, so it is done to a copy.
	scratch, err := os.MkdirTemp("", "drover-state-")
	if err != nil {
		return nil, err
	}
	private := filepath.Join(scratch, "state.db")
	if err := copyWithJournal(path, private); err != nil {
		return nil, errors.Join(fmt.Errorf("reading past an interrupted write: %w", err), os.RemoveAll(scratch))
	}
	return startReading(&sqliteStore{path: path, readOnly: true, scratch: scratch}, private, forWriting)
}

func startReading(s *sqliteStore, file, options string) (_ Store, err error) {
	s.db, err = connect(file, options)
	if err != nil {
		return nil, err
	}
	blank, err := inspect(s.db.QueryRow)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if blank {
		return unwritten{NewMemory(), s.path}, s.Close()
	}
	if err := s.prepare(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func copyWithJournal(from, to string) error {
	from, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	journal, errJournal := os.ReadFile(from + "-journal")
	data, errData := os.ReadFile(from)
	after, errAfter := os.ReadFile(from + "-journal")
	if err := errors.Join(errJournal, errData, errAfter); err != nil {
		return err
	}
	if !bytes.Equal(journal, after) {
		return errors.New("another process is repairing the file; try again")
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.WriteFile(to+"-journal", journal, 0o600))
}

// peek refuses another program's file before an ordinary open could recover it or put files beside it.
// It takes no lock, so any other verdict is left to that open.
func peek(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("not a regular file; name a file such as state.db")
	}
	if info.Size() == 1 { // SQLite takes a file of one byte for an empty one
		return errForeign
	}
	db, err := connect(path, forPeeking)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := inspect(db.QueryRow); errors.Is(err, errForeign) {
		return err
	}
	return nil
}

// createPrivate makes an empty file that only its owner can read. Another process may get there first.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return f.Close()
}

func connect(path, options string) (*sql.DB, error) {
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	uri := url.URL{Scheme: "file", Path: filepath.ToSlash(abs), RawQuery: options}
	db, err := sql.Open("sqlite", uri.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // goroutines queue here instead of polling the file's lock
	return db, nil
}

// inspect reports whether the file is still blank, and fails unless it is that or a state file that this drover reads.
func inspect(queryRow func(string, ...any) *sql.Row) (blank bool, err error) {
	var id, format, objects int
	err = queryRow(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &format, &objects)
	switch {
	case hasCode(err, sqlite3.SQLITE_NOTADB):
		return false, errForeign
	case err != nil:
		return false, err
	case id == 0 && format == 0 && objects == 0:
		return true, nil
	case id != applicationID:
		return false, errForeign
	case format > sqliteFormat:
		return false, newerFormat(format, sqliteFormat)
	}
	return false, nil
}

func initialise(db *sql.DB) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	blank, err := inspect(tx.QueryRow)
	if blank {
		_, err = tx.Exec(fmt.Sprintf(`
			CREATE TABLE documents (key TEXT PRIMARY KEY NOT NULL, revision TEXT NOT NULL, value BLOB NOT NULL);
			PRAGMA application_id = %d;
			PRAGMA user_version = %d`, applicationID, sqliteFormat))
	}
	if err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func hasCode(err error, code int) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && e.Code() == code
}
