package secret

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// maxSize bounds a secret's file, and a reply from Vault, in bytes.
const maxSize = 4 << 20

// WithLocal answers {env: NAME} and {file: PATH} itself, and leaves other references to store.
func WithLocal(store Reader, getenv func(string) string) Reader { return local{store, getenv} }

type local struct {
	store  Reader
	getenv func(string) string
}

func (l local) Read(ctx context.Context, ref Ref) (string, error) {
	if ref.Env == "" && ref.File == "" {
		return l.store.Read(ctx, ref)
	}
	if ref.Field != "" {
		fields, err := l.ReadAll(ctx, ref)
		if err != nil {
			return "", err
		}
		return ref.pick(fields)
	}
	value, err := l.text(ref)
	if err != nil {
		return "", ref.wrap(err)
	}
	return ref.decode(value)
}

func (l local) ReadAll(ctx context.Context, ref Ref) (map[string]string, error) {
	if ref.Env == "" && ref.File == "" {
		return l.store.ReadAll(ctx, ref)
	}
	fields, err := l.fields(ref)
	if err != nil {
		return nil, ref.wrap(err)
	}
	return fields, nil
}

func (l local) fields(ref Ref) (map[string]string, error) {
	if info, err := os.Stat(ref.File); err == nil && info.IsDir() {
		return readFolder(ref.File)
	}
	text, err := l.text(ref)
	if err != nil {
		return nil, err
	}
	return parseFields([]byte(text))
}

func (l local) text(ref Ref) (text string, err error) {
	if ref.Env != "" {
		text = trimNewline(l.getenv(ref.Env))
	} else if text, err = readFile(ref.File); err != nil {
		return "", err
	}
	if text == "" {
		return "", errors.New("it is not set, or is empty")
	}
	return text, nil
}

// readFolder reads a file per field. Kubernetes mounts these as links, beside entries of its own that begin with "..".
func readFolder(dir string) (map[string]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	fields := map[string]string{}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(path); strings.HasPrefix(entry.Name(), "..") || err == nil && info.IsDir() {
			continue
		}
		fields[entry.Name()], err = readFile(path)
		if err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func readFile(path string) (string, error) {
	// Opening a pipe would block for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if len(content) > maxSize {
		return "", fmt.Errorf("it is larger than %d MiB", maxSize>>20)
	}
	return trimNewline(string(content)), err
}

func trimNewline(text string) string {
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
}

// parseFields reads a JSON object. A value that is not a string is kept as its JSON, and a null is left out.
func parseFields(object []byte) (map[string]string, error) {
	var raw map[string]json.RawMessage
	if json.Unmarshal(object, &raw) != nil || raw == nil {
		// The decoder's own message may quote the secret.
		return nil, errors.New("it has to be a JSON object of fields")
	}
	fields := map[string]string{}
	for name, value := range raw {
		text := string(value)
		if text != "null" {
			_ = json.Unmarshal(value, &text) // leaves the JSON in place unless it is a string
			fields[name] = text
		}
	}
	return fields, nil
}
