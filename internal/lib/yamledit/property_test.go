package yamledit_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	yaml "go.yaml.in/yaml/v2"
	"pgregory.net/rapid"

	"drover/internal/lib/yamledit"
)

func TestMain(m *testing.M) {
	// Defaults, which the command line overrides.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// place is a generated value, which stands on lines[from:to].
type place struct {
	path     yamledit.Path
	value    any
	from, to int
	members  []*place
}

// writer makes up a file, and knows its data and lines without parsing it.
type writer struct {
	t              *rapid.T
	json           bool
	step, listStep string
	lines          []string
	places         []*place
}

func pick[T any](t *rapid.T, from ...T) T { return rapid.SampledFrom(from).Draw(t, "pick") }

func (w *writer) write(text string) { w.lines[len(w.lines)-1] += text }

// note matches what comment writes.
var note = regexp.MustCompile(`  # note \d+: \[it's\]`)

func (w *writer) comment() {
	if !w.json && pick(w.t, false, false, true) {
		w.write(fmt.Sprintf("  # note %d: [it's]", len(w.lines)))
	}
}

func (w *writer) newLine(indent string) {
	if !w.json {
		w.lines = append(w.lines, pick(w.t, nil, nil, []string{""}, []string{"# - a: b"}, []string{indent + "# 'c"})...)
	}
	w.lines = append(w.lines, indent)
}

func (w *writer) begin(at yamledit.Path) *place {
	p := &place{path: at, from: len(w.lines) - 1}
	w.places = append(w.places, p)
	return p
}

// fill gives p one to three members; member writes each, after its key or "" in a list.
func (w *writer) fill(p *place, isList bool, before func(i int), member func(m *place, key string)) {
	list, mapping := []any{}, map[any]any{}
	for i := range pick(w.t, 1, 2, 3) {
		before(i)
		step, key := strconv.Itoa(i), ""
		if !isList {
			step = pick(w.t, "k", "é", "$a b") + step
			key = pick(w.t, step, `"`+step+`"`) + ":"
			if w.json {
				key = `"` + step + `":`
			}
		}
		m := w.begin(append(slices.Clone(p.path), step))
		member(m, key)
		m.to = len(w.lines)
		p.members, list, mapping[step] = append(p.members, m), append(list, m.value), m.value
	}
	p.value = mapping
	if isList {
		p.value = list
	}
}

func (w *writer) flow(p *place, indent string) {
	if len(p.path) > 3 || len(p.path) > 0 && pick(w.t, true, false) {
		scalars := []place{
			{value: 7}, {value: true}, {value: nil}, {value: "a # \"b\", ]"}, {value: []any{}}, {value: map[any]any{}},
			{value: "日本 x"}, {value: "it's"}, {value: 493}, {value: false},
		}
		texts := []string{"7", "true", "null", `"a # \"b\", ]"`, "[]", "{}", "日本 x", "'it''s'", "0755", "no"}
		if w.json {
			texts = texts[:6]
		}
		text := pick(w.t, texts...)
		p.value = scalars[slices.Index(texts, text)].value
		w.write(text)
		return
	}
	brackets, tall := pick(w.t, "[]", "{}"), pick(w.t, false, true)
	w.write(brackets[:1])
	w.fill(p, brackets == "[]", func(i int) {
		if i > 0 {
			w.write(",")
		}
		if tall {
			w.comment()
			w.newLine(indent + w.step)
		} else if i > 0 {
			w.write(" ")
		}
	}, func(m *place, key string) {
		w.write(strings.TrimLeft(key+" ", " "))
		w.flow(m, indent+w.step)
	})
	if tall {
		w.comment()
		w.newLine(indent)
	}
	w.write(brackets[1:])
}

// block writes a collection; compact starts it on the current line, after a dash.
func (w *writer) block(p *place, isList, compact bool, indent string) {
	w.fill(p, isList, func(i int) {
		if i > 0 || !compact {
			w.newLine(indent)
		}
	}, func(m *place, key string) {
		if isList {
			key = "-"
		}
		w.write(key)
		form := pick(w.t, "flow", "flow", "empty", "literal", "list", "mapping", "mapping")
		switch {
		case form == "empty":
			w.comment()
		case form == "literal":
			w.write(" |-")
			w.comment()
			w.lines, m.value = append(w.lines, indent+"   # a", "", indent+"   - b"), "# a\n\n- b"
		case form == "flow" || len(m.path) > 2:
			w.write(" ")
			w.flow(m, indent+" ")
			w.comment()
		case isList:
			w.write(" ")
			w.block(m, form == "list", true, indent+"  ")
		case form == "list":
			w.comment()
			w.block(m, true, false, indent+w.listStep)
		default:
			w.comment()
			w.block(m, false, false, indent+w.step)
		}
	})
}

// newValue returns a value for the editor, and what a YAML 1.1 reader must make of it.
func newValue(t *rapid.T, depth int) (given, read any) {
	switch form := pick(t, "text", "odd", "other", "list", "mapping"); {
	case form == "list" && depth < 2:
		a, readA := newValue(t, depth+1)
		return []any{a, "z"}, []any{readA, "z"}
	case form == "mapping" && depth < 2:
		a, readA := newValue(t, depth+1)
		key := pick(t, "k0", "k1", "on", "1", "a: b")
		return fields(key, a, "z", 1), map[any]any{key: readA, "z": 1}
	case form == "text":
		given = rapid.StringN(0, 6, -1).Draw(t, "text")
	case form == "odd":
		given = rapid.StringOfN(rapid.RuneFrom([]rune("01e.:_-# \n'yN")), 0, 5, -1).Draw(t, "odd")
	default:
		given = pick[any](t, nil, true, -3, "yes", "4.10", "0755", "1e3", "a\nb\n")
	}
	return given, given
}

func replaced(data any, at yamledit.Path, value any) any {
	if len(at) == 0 {
		return value
	}
	if list, ok := data.([]any); ok {
		i, _ := strconv.Atoi(at[0])
		list = slices.Clone(list)
		list[i] = replaced(list[i], at[1:], value)
		return list
	}
	mapping := maps.Clone(data.(map[any]any))
	mapping[at[0]] = replaced(mapping[at[0]], at[1:], value)
	return mapping
}

// change draws an edit of p. It returns p's new value, and the lines that may differ.
func change(t *rapid.T, p *place) (do edit, value any, from, to int) {
	given, read := newValue(t, 0)
	list, isList := p.value.([]any)
	mapping, isMapping := p.value.(map[any]any)
	from, to = p.from, p.to
	if len(p.members) > 0 {
		from = p.members[len(p.members)-1].to - 1 // Its last line may gain a comma.
	}
	at := strings.Join(p.path, ".")
	switch op := pick(t, "set", "add", "remove"); {
	case op == "add" && isList:
		return add(at, given), append(slices.Clone(list), read), from, to
	case op == "add" && isMapping:
		return set(at+".new", given), replaced(mapping, path("new"), read), from, to
	case op == "remove" && len(list) > 0:
		i := rapid.IntRange(0, len(list)-1).Draw(t, "index")
		from, to = p.members[i].from, p.members[i].to
		if len(list) == 1 {
			from, to = p.from, p.to
		} else if i == len(list)-1 {
			from = p.members[i-1].to - 1 // It may lose its comma.
		}
		return remove(at, i), slices.Delete(slices.Clone(list), i, i+1), from, to
	}
	return set(at, given), read, p.from, p.to
}

func TestAnEditChangesNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &writer{t: t, json: pick(t, false, false, true), step: pick(t, "  ", "    "), listStep: pick(t, "", "  "), lines: []string{""}}
		root := w.begin(nil)
		if w.json {
			w.flow(root, "")
		} else {
			w.write(pick(t, "---", "# top"))
			w.block(root, pick(t, false, true), false, "")
		}
		root.to = len(w.lines)
		bom, eol := pick(t, "", "\uFEFF"), pick(t, "\n", "\r\n")
		if len(w.lines) == 1 {
			eol = "\n"
		}
		final := pick(t, eol, "")
		src := bom + strings.Join(w.lines, eol) + final

		p := pick(t, w.places[1:]...)
		do, value, from, to := change(t, p)
		out, err := do([]byte(src))
		t.Logf("edit at %s, lines %d to %d, of\n%s\ngave\n%s", p.path, from+1, to, src, out)
		if err != nil {
			t.Fatal(err)
		}

		var got any
		if err := yaml.Unmarshal(out, &got); err != nil || !reflect.DeepEqual(got, replaced(root.value, p.path, value)) {
			t.Fatalf("reads as %#v, %v; want %#v at the path and the rest as before", got, err, value)
		}
		body, hasBOM := strings.CutPrefix(string(out), bom)
		body, hasFinal := strings.CutSuffix(body, final)
		// A blank line that has become the last one looks like a final break.
		blankLast := to == len(w.lines) && slices.Contains(w.lines[max(from-1, 0):], "")
		if !hasBOM || !hasFinal || strings.HasSuffix(body, eol) && !blankLast {
			t.Fatal("the start or end of the file changed")
		}
		if strings.ContainsAny(strings.ReplaceAll(body, eol, ""), "\r\n") || w.json && !json.Valid([]byte(body)) {
			t.Fatal("the line breaks or the format changed")
		}
		lines, above, below := strings.Split(body, eol), w.lines[:from], w.lines[to:]
		if len(lines) < len(above)+len(below) || !slices.Equal(lines[:from], above) || !slices.Equal(lines[len(lines)-len(below):], below) {
			t.Fatal("other lines changed")
		}
		if len(p.members) == 0 && !slices.Equal(note.FindAllString(body, -1), note.FindAllString(src, -1)) {
			t.Fatal("the comment beside the value changed")
		}
	})
}
