// Package state keeps what drover remembers between runs: JSON documents in a key-value store with
// compare-and-swap. Keys are qontract-reconcile's, without the leading "state/"; drover's own begin with "drover/".
package state

import (
	"context"
	"errors"
)

// Errors that a Store returns, possibly wrapped.
var (
	ErrNotFound = errors.New("no such document")
	ErrConflict = errors.New("someone else changed the document")
	ErrReadOnly = errors.New("the store is open for reading only")
	ErrEmptyKey = errors.New("a key cannot be empty")
)

// Revision names one stored version of a document. It is opaque; "" stands for no document.
type Revision string

// Doc is a stored value and its revision.
type Doc struct {
	Value    []byte
	Revision Revision
}

// Store is a key-value store that is safe for concurrent use. Package statetest holds its contract.
type Store interface {
	// Get returns the document at key, or ErrNotFound.
	Get(ctx context.Context, key string) (Doc, error)
	// Put writes value if the document is still at rev, or is absent and rev is "". Otherwise it returns ErrConflict.
	Put(ctx context.Context, key string, value []byte, rev Revision) (Revision, error)
	// List returns the keys that begin with prefix, sorted bytewise.
	List(ctx context.Context, prefix string) ([]string, error)
	// Delete removes the document at key. An absent one is no error.
	Delete(ctx context.Context, key string) error
	// Close frees what the store holds open.
	Close() error
	// String names the store for people.
	String() string
}
