package secret

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"drover/internal/lib/problem"
)

// Ref points at a secret: in the store by Path, in a variable by Env, or in a File.
type Ref struct {
	Path    string `yaml:"path"`
	Env     string `yaml:"env"`
	File    string `yaml:"file"`
	Field   string `yaml:"field"`
	Version int    `yaml:"version"`
	Format  string `yaml:"format"`
}

// Check says what is wrong with a reference to one value. The error reads on from the name of the field that holds it.
func (r Ref) Check() error { return r.check(r.Field != "") }

// CheckWhole is Check for a reference that is read with ReadAll, and so needs no field.
func (r Ref) CheckWhole() error { return r.check(true) }

func (r Ref) check(hasField bool) error {
	places := 0
	for _, place := range []string{r.Path, r.Env, r.File} {
		if place != "" {
			places++
		}
	}
	switch {
	case places == 0, r.Path != "" && !hasField:
		return errors.New("needs a secret, written as {path: ..., field: ...}, {env: NAME} or {file: PATH}")
	case places > 1:
		return errors.New("takes only one of path, env and file")
	case r.Version < 0:
		return errors.New("has a negative version")
	case r.Version != 0 && r.Path == "":
		return errors.New("has a version, which goes only with path")
	case r.Format != "" && r.Format != "plain" && r.Format != "base64":
		return fmt.Errorf("has the unknown format %q%s", r.Format, problem.Hint(r.Format, []string{"plain", "base64"}))
	}
	return nil
}

// Name is what messages call the secret.
func (r Ref) Name() string {
	switch {
	case r.Env != "":
		return fmt.Sprintf("secret in the variable %q", r.Env)
	case r.File != "":
		return fmt.Sprintf("secret in the file %q", r.File)
	}
	return fmt.Sprintf("secret %q", r.Path)
}

// wrap puts the secret's name before a cause.
func (r Ref) wrap(err error) error { return fmt.Errorf("%s: %w", r.Name(), err) }

// pick returns the decoded value of the reference's field.
func (r Ref) pick(fields map[string]string) (string, error) {
	value, ok := fields[r.Field]
	if !ok {
		return "", r.wrap(fmt.Errorf("it has no field %q%s", r.Field, hint(r.Field, fields)))
	}
	return r.decode(value)
}

func (r Ref) decode(value string) (string, error) {
	if r.Format != "base64" {
		return value, nil
	}
	decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(value))
	if err != nil {
		return "", r.wrap(errors.New("its format is base64, but its value is not"))
	}
	return string(decoded), nil
}
