package yamledit_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"unicode/utf8"

	"drover/internal/lib/yaml11"
	"drover/internal/lib/yamledit"
)

// follow takes one step into the data for each byte of route.
func follow(n *yaml11.Node, route []byte) (at yamledit.Path, _ *yaml11.Node) {
	for _, turn := range route {
		switch {
		case n.IsNull():
		case len(n.Items) > 0:
			i := int(turn) % len(n.Items)
			at, n = append(at, strconv.Itoa(i)), n.Items[i]
		case len(n.Entries) > 0:
			entry := n.Entries[int(turn)%len(n.Entries)]
			at, n = append(at, entry.Key), entry.Value
		}
	}
	return at, n
}

// FuzzEdit wants, for any file, either a placed error or the right data.
func FuzzEdit(f *testing.F) {
	seeds := []string{"%YAML 1.1\n---\n? a\n: >+\n  x\n\n? b\n...\n", "[a: b, {c, d: }, ? e, !!str &x f, *x]", "- - a\n  - &x\n  - !!map\n    k: v\n"}
	for _, c := range edits {
		seeds = append(seeds, c.src)
	}
	for _, c := range refusals {
		seeds = append(seeds, c.src)
	}
	for _, src := range seeds {
		f.Add([]byte(src), []byte{0}, "yes")
		f.Add([]byte(src), []byte{1, 1}, "a\nb")
		f.Add([]byte(src), []byte{}, "k")
	}
	f.Fuzz(func(t *testing.T, src, route []byte, text string) {
		root, err := yaml11.Parse(src)
		if err != nil || !utf8.ValidString(text) {
			return
		}
		at, node := follow(root, route)
		original := bytes.Clone(src)
		check := func(want any) func([]byte, error) {
			return func(out []byte, err error) {
				if !bytes.Equal(src, original) {
					t.Fatal("the input was written to")
				}
				if _, placed := errors.AsType[*yaml11.Error](err); placed && out == nil {
					return
				}
				got, parseErr := yaml11.Parse(out)
				if err != nil || parseErr != nil || fmt.Sprintf("%#v", got.Value()) != fmt.Sprintf("%#v", put(root.Value(), at, want)) {
					t.Fatalf("%s of %q: got %q, %v, %v; want %#v there", at, src, out, err, parseErr, want)
				}
			}
		}
		check(text)(yamledit.Set(src, at, text))
		check(map[string]any{text: []any{text}})(yamledit.Set(src, at, fields(text, []string{text})))
		list, _ := node.Value().([]any)
		check(append(slices.Clone(list), text))(yamledit.Append(src, at, text))
		check(list[min(1, len(list)):])(yamledit.Remove(src, at, 0))
	})
}

// put changes data in place.
func put(data any, at yamledit.Path, value any) any {
	if len(at) == 0 {
		return value
	}
	if list, ok := data.([]any); ok {
		i, _ := strconv.Atoi(at[0])
		list[i] = put(list[i], at[1:], value)
	} else {
		mapping := data.(map[string]any)
		mapping[at[0]] = put(mapping[at[0]], at[1:], value)
	}
	return data
}
