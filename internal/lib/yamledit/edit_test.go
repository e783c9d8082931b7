package yamledit_test

import (
	"errors"
	"strings"
	"testing"

	"drover/internal/lib/yaml11"
	"drover/internal/lib/yamledit"
)

type edit func(src []byte) ([]byte, error)

func path(dotted string) yamledit.Path {
	return strings.FieldsFunc(dotted, func(r rune) bool { return r == '.' })
}

func set(at string, value any) edit {
	return func(src []byte) ([]byte, error) { return yamledit.Set(src, path(at), value) }
}

func add(at string, items ...any) edit {
	return func(src []byte) ([]byte, error) { return yamledit.Append(src, path(at), items...) }
}

func remove(at string, indexes ...int) edit {
	return func(src []byte) ([]byte, error) { return yamledit.Remove(src, path(at), indexes...) }
}

func fields(pairs ...any) (m yamledit.Map) {
	for i := 0; i < len(pairs); i += 2 {
		m = append(m, yamledit.Field{Key: pairs[i].(string), Value: pairs[i+1]})
	}
	return m
}

var cluster = fields("name", "b", "labels", map[string]string{"z": "on", "a": "x"})

var edits = []struct {
	name, src string
	edit      edit
	want      string
}{
	{"comments and spacing stay", "---\n# top\nref:   old  # why\n\nb: 1\n", set("ref", "new"), "---\n# top\nref:   new  # why\n\nb: 1\n"},
	{"single quotes stay", "a: 'x'\n", set("a", "it's"), "a: 'it''s'\n"},
	{"double quotes stay", "a: \"x\\\"\" # c\n", set("a", "y"), "a: \"y\" # c\n"},
	{
		"a ref moves", "targets:\n- ref: abc # stage\n- namespace: {$ref: /p.yml}\n  ref: abc # prod\n",
		set("targets.1.ref", "1234e56"), "targets:\n- ref: abc # stage\n- namespace: {$ref: /p.yml}\n  ref: \"1234e56\" # prod\n",
	},
	{"same value", "a: 0x10\n", set("a", 16), "a: 0x10\n"},
	{"number becomes text", "a: 4.10\n", set("a", "4.10"), "a: \"4.10\"\n"},
	{"empty value", "a: # c\nb: 1\n", set("a", true), "a: true # c\nb: 1\n"},
	{"after wide characters", "é: {ü: 日本, b: x}\n", set("é.b", "z"), "é: {ü: 日本, b: z}\n"},
	{"folded plain text", "a: one\n  two\nb: 1\n", set("a", "x"), "a: x\nb: 1\n"},
	{"block scalar to one line", "a: | # c\n  # text\n  two\n\nb: 1\n", set("a", "x"), "a: x # c\n\nb: 1\n"},
	{"literal stays literal", "a: | # c\n    one\nb: 1\n", set("a", "x\n\ny\n"), "a: | # c\n    x\n\n    y\nb: 1\n"},
	{"literal without a last break", "- |\n  one\n", set("0", "x\ny"), "- |-\n  x\n  y\n"},
	{"literal that cannot stay", "a: |\n  one\n", set("a", " x\ny"), "a: \" x\\ny\"\n"},
	{"tag goes with its value", "a: !!str 1\n", set("a", 2), "a: 2\n"},
	{"last of a repeated key", "a: 1\na: 2\n", set("a", 3), "a: 1\na: 3\n"},
	{"new key", "a:\n    b: 1\n# about c\nc: 2\n", set("a.m", fields("k", 1)), "a:\n    b: 1\n    m:\n        k: 1\n# about c\nc: 2\n"},
	{"new key after a block scalar", "a: |\n  x\n", set("b", nil), "a: |\n  x\nb: null\n"},
	{"key under an empty value", "a:\nb: 1\n", set("a.k", "v"), "a:\n  k: v\nb: 1\n"},
	{"empty file", "", set("a", 1), "a: 1\n"},
	{"only a comment", "# c\n", set("a", 1), "# c\na: 1\n"},
	{"mapping to scalar", "a: # c\n  b: 1\nd: 2\n", set("a", nil), "a: null # c\nd: 2\n"},
	{
		"a mapping changes only where it differs", "m:\n  # first\n  b: 'x' # c\n  a: 1\n",
		set("m", fields("a", 2, "b", "x", "c", 3)), "m:\n  # first\n  b: 'x' # c\n  a: 2\n  c: 3\n",
	},
	{"a mapping loses a key", "m:\n  a: 1 # a\n  b: 'x' # b\n", set("m", fields("b", "x")), "m:\n  b: 'x' # b\n"},
	{"a list item loses its first key", "- a: 1\n  b: 2\n", set("0", fields("b", 2)), "- b: 2\n"},
	{"a flow mapping loses a key", "m: {a: 1, b: 'x'}\n", set("m", fields("b", "x")), "m: {b: 'x'}\n"},
	{"a list changes only where it differs", "l:\n- 'a' # c\n- b\n", set("l", []string{"a", "x", "z"}), "l:\n- 'a' # c\n- x\n- z\n"},

	{"append", "l:\n- name: a\n\n# next\nz: 1\n", add("l", cluster), "l:\n- name: a\n- name: b\n  labels:\n    a: x\n    z: \"on\"\n\n# next\nz: 1\n"},
	{"append with wide dashes", "l:\n  -   a: 1\n", add("l", fields("a", 2, "b", 3)), "l:\n  -   a: 1\n  -   a: 2\n      b: 3\n"},
	{"append keeps quotes", "l:\n- 'a'\n", add("l", "b"), "l:\n- 'a'\n- 'b'\n"},
	{"append to []", "k:\n  - 1\nl: [] # c\n", add("l", "a"), "k:\n  - 1\nl: # c\n  - a\n"},
	{"append to nothing", "a: 1\n", add("l", "a"), "a: 1\nl:\n- a\n"},
	{"append in flow", "l: [a, b] # c\n", add("l", "c,d"), "l: [a, b, \"c,d\"] # c\n"},
	{"append after a last comma", "l: [\n  a, # c\n]\n", add("l", "b"), "l: [\n  a, # c\n  b,\n]\n"},

	{"remove", "l:\n- a: 1 # gone\n  b: 2\n# stays\n- c\n", remove("l", 0), "l:\n# stays\n- c\n"},
	{"remove with the comments under it", "l:\n- |\n  x\n- a: 1\n  # b: 2\n- c\n", remove("l", 1), "l:\n- |\n  x\n- c\n"},
	{"remove all", "l: # c\n- a\n- b\nz: 1\n", remove("l", 1, 0, 1), "l: [] # c\nz: 1\n"},
	{"remove in flow", "l: [a, b, c, d]\n", remove("l", 0, 3), "l: [b, c]\n"},

	{"byte order mark", "\uFEFFa: 1\n", set("a", 2), "\uFEFFa: 2\n"},
	{"no final break", "l:\n- a", add("l", "b"), "l:\n- a\n- b"},
	{"no final break, mixed breaks", "l:\n- a\n- b\r\n- c", remove("l", 2), "l:\n- a\n- b"},

	{"JSON value", "{\"a\":\"x\",\"b\":1e3}", set("a", "y\n"), "{\"a\":\"y\\n\",\"b\":1e3}"},
	{"JSON append", "{\n\t\"l\": [\n\t\t1\n\t]\n}\n", add("l", fields("a", "b")), "{\n\t\"l\": [\n\t\t1,\n\t\t{\n\t\t\t\"a\": \"b\"\n\t\t}\n\t]\n}\n"},
	{"JSON remove", "[\n  1,\n  2\n]\n", remove("", 1), "[\n  1\n]\n"},

	{"unused anchor", "a: &x 1\n", set("a", 2), "a: &x 2\n"},
	{"alias replaced whole", "a: &x 1\nb: *x\n", set("b", 2), "a: &x 1\nb: 2\n"},
	{"merged key overridden", "a: &x {k: 1}\nb:\n  <<: *x\n", set("b.k", 2), "a: &x {k: 1}\nb:\n  <<: *x\n  k: 2\n"},
}

func TestEdits(t *testing.T) {
	for _, c := range edits {
		t.Run(c.name, func(t *testing.T) {
			check := func(src, want string) {
				if got, err := c.edit([]byte(src)); err != nil || string(got) != want {
					t.Errorf("in %q\n got %q, %v\nwant %q", src, got, err, want)
				}
			}
			check(c.src, c.want)
			if strings.Contains(c.src, "\n") && !strings.Contains(c.src, "\r") {
				check(strings.ReplaceAll(c.src, "\n", "\r\n"), strings.ReplaceAll(c.want, "\n", "\r\n"))
			}
		})
	}
}

func TestTextThatReadsAsSomethingElseIsQuoted(t *testing.T) {
	for quote, texts := range map[string][]string{
		`"`: {
			"yes", "No", "y", "OFF", "null", "~", "", "4.10", "0755", "089", "1e3", "1234e56", "0x1f", "0o17", "1_000", "12:30", ".5", ".inf",
			"1234567890123456789012345678901234567890", "0e0_", "0_x1", "+_1", "0b-1",
			"2026-03-03", "=", "<<", "*a", "a: b", "a #b", "a:", " a", "- a", "{{ x }}",
		},
		"": {"main", "4.10.1", "0a1b2c3", "a#b", "https://example.com/x", "0 9 * * 1-5", "é"},
	} {
		for _, text := range texts {
			want := "k: " + quote + text + quote + "\n"
			if got, err := yamledit.Set([]byte("k: old\n"), path("k"), text); err != nil || string(got) != want {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		}
	}
}

var refusals = []struct {
	src  string
	edit edit
	want string
}{
	{"z: 0\na: &x 1\nb: *x\n", set("a", 2), `line 2: editing "a" would change other values, which use this anchor`},
	{"a: &x\n  k: 1\nb:\n  <<: *x\n", set("a.k", 2), `line 1: editing "a.k" would change other values, which use this anchor`},
	{"l:\n- &x a\n- *x\n", remove("l", 0), `line 2: editing "l" would change other values, which use this anchor`},
	{"a: &x [1]\nb: *x\n", add("b", 2), `line 2: "b" is the alias *x`},
	{"a: &x {m: {k: 1}}\nb:\n  <<: *x\n", set("b.m.k", 2), `line 3: "b.m" comes through a << merge`},
	{"a: 1\n", set("b.c", 1), `line 1: "b" does not exist`},
	{"a: 1\n", set("a.c", 1), `line 1: "a" is neither a mapping nor a list`},
	{"a: 1\n", add("a", 1), `line 1: "a" is not a list`},
	{"a: [1]\n", set("a.1", 1), `line 1: "a" has no item "1"`},
	{"a: [1]\n", remove("a", -1), `line 1: "a" has no item -1`},
	{"a: 1\n---\nb: 1\n", set("a", 2), "line 2: a second document"},
	{"a: 1\nb: 'x\n", set("a", 2), "line 2: not valid YAML"},
	{"\xff\xfea\x00:\x00", set("a", 2), "only UTF-8"},
	{"a: 1\nb: 2 # c\r# d\n", set("a", 2), "line 2: a line ends in U+000D"},
}

func TestRefusals(t *testing.T) {
	for _, c := range refusals {
		got, err := c.edit([]byte(c.src))
		if _, placed := errors.AsType[*yaml11.Error](err); !placed || got != nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("in %q: got %q, %v; want the error %s", c.src, got, err, c.want)
		}
	}
}

func TestValuesThatCannotBeWritten(t *testing.T) {
	for _, value := range []any{1.5, "\xff", []any{struct{}{}}, fields("a", 1, "a", 2), fields("\xff", 1)} {
		if got, err := yamledit.Set([]byte("a: 1\n"), path("a"), value); err == nil || !strings.HasPrefix(err.Error(), "cannot write") {
			t.Errorf("%#v: got %q, %v", value, got, err)
		}
	}
}

func TestDiff(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"a\n", "a\n", ""},
		{"a\nb\n", "a\nc\n", "--- a/f.yml\n+++ b/f.yml\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n"},
		{"", "a", "--- a/f.yml\n+++ b/f.yml\n@@ -0,0 +1,1 @@\n+a\n\\ No newline at end of file\n"},
	} {
		if got := yamledit.Diff("f.yml", []byte(c.before), []byte(c.after)); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
