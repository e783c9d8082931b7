// Package config reads the config.toml of qontract-reconcile.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/BurntSushi/toml"

	"drover/internal/lib/problem"
	"drover/internal/lib/tomlshape"
	"drover/internal/lib/yaml11"
)

const maxSize = 1 << 20

// File is a config.toml. It holds secrets, so no error quotes from it.
type File struct {
	// Path is where it was read from, or empty if there is no file.
	Path    string
	GraphQL GraphQL
	Vault   Vault

	root map[string]any
}

// GraphQL says how to reach a qontract-server.
type GraphQL struct {
	Server string
	// Token is the whole Authorization header.
	Token string
}

// Load reads the file at path. An empty path gives an empty configuration.
func Load(path string) (*File, error) {
	f := &File{Path: path}
	if path == "" {
		return f, nil
	}
	text, err := read(path)
	if err != nil {
		return nil, fmt.Errorf("read the config: %w", err)
	}
	if line, err := tomlshape.Check(text); err != nil {
		return nil, problem.New(problem.Pos{File: path, Line: line}, "", "%v", err)
	}
	if err := toml.Unmarshal(text, &f.root); err != nil {
		// The parser's own message may quote a secret, so only the place is kept.
		var syntax toml.ParseError
		errors.As(err, &syntax)
		return nil, problem.New(problem.Pos{File: path, Line: syntax.Position.Line}, "", "not valid TOML: %s", cmp.Or(problem.Stray(text, syntax.Position.Line),
			"look for a missing quote or bracket, a key that is set twice, or a backslash outside 'single quotes'"))
	}
	for _, s := range f.settings() {
		*s.value, err = f.text(s.table, s.key)
		if err != nil {
			return nil, err
		}
	}
	return f, nil
}

func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if len(text) > maxSize {
		return nil, fmt.Errorf("%s is larger than 1 MiB", path)
	}
	if err != nil {
		return nil, err
	}
	text, err = yaml11.ToUTF8(text)
	if err != nil {
		return nil, yaml11.Problem(path, err)
	}
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return text, nil
}

// Table returns the table at a path of keys; the empty path is the top level.
func (f *File) Table(keys ...string) (map[string]any, bool) {
	table, ok := f.root, true
	for _, key := range keys {
		table, ok = table[key].(map[string]any)
		if !ok {
			break
		}
	}
	return table, ok
}

// text returns an optional string setting.
func (f *File) text(tableName, key string) (string, error) {
	table, isTable := f.Table(tableName)
	if !isTable && f.root[tableName] != nil {
		return "", problem.New(problem.Pos{File: f.Path}, "", "%s must be a table", tableName)
	}
	value, isText := table[key].(string)
	if !isText && table[key] != nil {
		return "", problem.New(problem.Pos{File: f.Path}, "", "%s.%s must be a quoted string", tableName, key)
	}
	return value, nil
}
