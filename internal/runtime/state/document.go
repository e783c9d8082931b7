package state

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// Load decodes the document at key into v. For an absent one it returns "" and leaves v untouched.
// A corrupt document is an error, and so is a bare null unless v is a *json.RawMessage or an *any.
func Load(ctx context.Context, s Store, key string, v any) (Revision, error) {
	return load(ctx, s, key, func(value []byte) error { return decode(value, v) })
}

// LoadOwn is Load for drover's own documents, which carry a "format" number from 1 up.
// It refuses one with no format, or with a format newer than the given one.
func LoadOwn(ctx context.Context, s Store, key string, format int, v any) (Revision, error) {
	return load(ctx, s, key, func(value []byte) error {
		var head struct {
			Format int `json:"format"`
		}
		if err := decode(value, &head); err != nil {
			return err
		}
		if head.Format < 1 {
			return errors.New(`the document has no "format" number, so drover did not write it`)
		}
		if head.Format > format {
			return newerFormat(head.Format, format)
		}
		return decode(value, v)
	})
}

// Save writes v as JSON if the document is still at rev; see Store.Put.
func Save(ctx context.Context, s Store, key string, v any, rev Revision) (Revision, error) {
	value, err := json.Marshal(v)
	if err != nil {
		return "", keyError(s, key, err)
	}
	next, err := s.Put(ctx, key, value, rev)
	if err != nil {
		return "", keyError(s, key, err)
	}
	return next, nil
}

func load(ctx context.Context, s Store, key string, use func([]byte) error) (Revision, error) {
	doc, err := s.Get(ctx, key)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	}
	if err != nil {
		return "", keyError(s, key, err)
	}
	if err := use(doc.Value); err != nil {
		return "", keyError(s, key, &contentError{err})
	}
	return doc.Revision, nil
}

// contentError is a document that was fetched and cannot be used, which no retry mends.
type contentError struct{ error }

func (e *contentError) Unwrap() error { return e.error }

func decode(value []byte, v any) error {
	switch string(bytes.TrimSpace(value)) {
	case "":
		return errors.New("corrupt document: it is empty")
	case "null":
		// json.Unmarshal would leave v as it is, which is a silent reset.
		switch v.(type) {
		case *json.RawMessage, *any:
		default:
			return errors.New("corrupt document: it is null")
		}
	}
	if err := json.Unmarshal(value, v); err != nil {
		return fmt.Errorf("corrupt document: %w", err)
	}
	return nil
}

func keyError(s Store, key string, err error) error {
	return fmt.Errorf("state %s: key %q: %w", s, key, err)
}

func newerFormat(found, known int) error {
	return fmt.Errorf("a newer drover wrote it in format %d, and this one reads up to format %d; upgrade drover", found, known)
}
