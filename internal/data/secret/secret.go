// Package secret resolves the secret references of datafiles. Its errors name a secret but never hold its value.
package secret

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"drover/internal/data/config"
	"drover/internal/lib/problem"
)

// Reader is a store of secrets.
type Reader interface {
	// Read returns the field that ref names.
	Read(ctx context.Context, ref Ref) (string, error)
	// ReadAll returns every field of the secret at ref's path.
	ReadAll(ctx context.Context, ref Ref) (map[string]string, error)
}

// Unavailable stands for a store that cannot be used: every read fails with the cause.
func Unavailable(cause error) Reader { return unavailable{cause} }

type unavailable struct{ cause error }

func (u unavailable) Read(_ context.Context, ref Ref) (string, error) {
	return "", ref.wrap(u.cause)
}

func (u unavailable) ReadAll(_ context.Context, ref Ref) (map[string]string, error) {
	return nil, ref.wrap(u.cause)
}

// FromConfig reads secrets from config.toml, where a path names nested tables.
// As in qontract-reconcile, a reference's version and format play no part.
func FromConfig(file *config.File) Reader { return configReader{file} }

type configReader struct{ file *config.File }

func (r configReader) Read(ctx context.Context, ref Ref) (string, error) {
	fields, err := r.ReadAll(ctx, ref)
	if err != nil {
		return "", err
	}
	value, ok := fields[ref.Field]
	if !ok {
		return "", fmt.Errorf("secret %q: %s has no value for the field %q%s", ref.Path, r.file.Path, ref.Field, hint(ref.Field, fields))
	}
	return value, nil
}

func (r configReader) ReadAll(_ context.Context, ref Ref) (map[string]string, error) {
	if r.file == nil || r.file.Path == "" {
		return nil, fmt.Errorf("secret %q: no config file to read it from; name one with --config", ref.Path)
	}
	keys := strings.Split(ref.Path, "/")
	table, _ := r.file.Table()
	for i, key := range keys {
		inner, ok := r.file.Table(keys[:i+1]...)
		if !ok {
			return nil, fmt.Errorf("secret %q: %s has no table %q%s", ref.Path, r.file.Path, strings.Join(keys[:i+1], "."), hint(key, table))
		}
		table = inner
	}
	fields := map[string]string{}
	for name, value := range table {
		switch value.(type) {
		case string, int64, bool:
			fields[name] = fmt.Sprint(value)
		}
	}
	return fields, nil
}

// hint offers a near key only: listing them all could show a secret that was pasted in a key's place.
func hint[V any](name string, table map[string]V) string {
	if near, ok := problem.Nearest(name, slices.Collect(maps.Keys(table))); ok && near != name {
		return problem.Hint(name, []string{near})
	}
	return ""
}
