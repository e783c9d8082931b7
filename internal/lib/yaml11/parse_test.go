package yaml11

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"
)

func mustParse(t *testing.T, text string) *Node {
	t.Helper()
	node, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("Parse(%q): %v", text, err)
	}
	return node
}

func TestPlainScalarsFollowYAML11(t *testing.T) {
	want := map[string]any{
		"yes": true, "On": true, "TRUE": true, "no": false, "OFF": false, "False": false,
		"~": nil, "null": nil, "NULL": nil, "": nil,
		"010": int64(8), "0123456": int64(42798), "0x1F": int64(31), "0b11": int64(3), "1_000": int64(1000),
		"1:30": int64(90), "12:30:45": int64(45045), "-1:08": int64(-68), "0": int64(0), "+7": int64(7),
		"4.10": 4.1, ".5": 0.5, "1.": 1.0, "1.0e+3": 1000.0, "1:30.5": 90.5, "-.inf": math.Inf(-1),
		`"yes"`: "yes", "'010'": "010", "!!str 4.10": "4.10", "!!float 3": 3.0, `!!int "3"`: int64(3),
	}
	for text := range strings.FieldsSeq("y n yEs tRUE 08 0o10 1e3 1.0e3 12345e7 -.5 0:30 4.16.10 2026-01-02 1:60") {
		want[text] = text
	}
	for text, value := range want {
		if got := mustParse(t, "key: "+text).Get("key").Value(); got != value {
			t.Errorf("%s is %#v, want %#v", text, got, value)
		}
	}
}

func inUTF16(text string, bigEndian bool) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		if bigEndian {
			unit = unit<<8 | unit>>8
		}
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

func TestDocumentsMeanWhatTheyMeanToPython(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"last duplicate wins":  {"a: 1\nb: 2\na: 3", `{"a":3,"b":2}`},
		"own keys beat merges": {"- &x {a: 1, b: {c: 1}}\n- b: {d: 2}\n  <<: *x", `[{"a":1,"b":{"c":1}},{"a":1,"b":{"d":2}}]`},
		"first of a list wins": {"<<: [{a: 1}, {a: 2, b: 2}]", `{"a":1,"b":2}`},
		"later merge key wins": {"<<: {a: 1}\n<<: {a: 2}", `{"a":2}`},
		"quoted merge key":     {`"<<": 1`, `{"\u003c\u003c":1}`},
		"keys stay text":       {"on: 1\n010: 2\n2026-01-02: 3", `{"010":2,"2026-01-02":3,"on":1}`},
		"huge integer":         {"a: 123456789012345678901234567890", `{"a":123456789012345678901234567890}`},
		"escaped slash":        {`a: ["x\/y", "x\\/y", 'x\/y', x\/y]`, `{"a":["x/y","x\\/y","x\\/y","x\\/y"]}`},
		"BOM and CRLF":         {"\uFEFFa: |\r\n  x\r\n  y\r\nb: no\r\n", `{"a":"x\ny\n","b":false}`},
		"UTF-16 LE":            {inUTF16("a: é😀", false), `{"a":"é😀"}`},
		"UTF-16 BE":            {inUTF16("a: é😀", true), `{"a":"é😀"}`},
		"JSON":                 {"{\n\t\"a\":\t[1e3, -0.5, \"\\/\\ud83d\\ude00\", null, true],\n\t\"<<\": 1}", `{"\u003c\u003c":1,"a":[1000,-0.5,"/😀",null,true]}`},
		"only comments":        {"---\n# nothing\n", "null"},
	} {
		if got, err := json.Marshal(mustParse(t, c.text).Value()); err != nil || string(got) != c.want {
			t.Errorf("%s: got %s (%v), want %s", name, got, err, c.want)
		}
	}
}

func TestLargeMappingKeepsEachKeyOnce(t *testing.T) {
	var text strings.Builder
	for i := range 200 {
		fmt.Fprintf(&text, "k%d: %d\n", i%100, i)
	}
	node := mustParse(t, text.String())
	if len(node.Entries) != 100 || node.Get("k0").Text != "100" || node.Get("k99").Text != "199" {
		t.Errorf("got %v", node.Value())
	}
}

func TestNodesKnowTheirPlaceAndStyle(t *testing.T) {
	for text, want := range map[string]Node{
		"# é\né: {b: 'x'}":              {Kind: String, Style: SingleQuoted, Line: 2, Column: 8, Text: "x"},
		"{\r\n \"é\": {\"b\": 4.10}\n}": {Kind: Float, Line: 2, Column: 13, Text: "4.10"},
		"a: &a\n  b: x\né: *a":          {Kind: String, Shared: true, Line: 2, Column: 6, Text: "x"},
	} {
		if got := mustParse(t, text).Get("é").Get("b"); !reflect.DeepEqual(*got, want) {
			t.Errorf("%q: got %+v, want %+v", text, *got, want)
		}
	}
}

func TestParseAllSkipsEmptyDocuments(t *testing.T) {
	docs, err := ParseAll([]byte("---\na: 1\n---\n---\nb: 2\n---\n"))
	if err != nil || len(docs) != 2 || docs[1].Line != 5 {
		t.Errorf("got %v, %v", docs, err)
	}
}

func aliasBomb() string {
	text := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 10; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	return text
}

func nested(depth int, inner string) string {
	return strings.Repeat("[", depth) + inner + strings.Repeat("]", depth)
}

func TestErrorsNameTheLine(t *testing.T) {
	for _, c := range []struct {
		text string
		line int
		want string
	}{
		{"---\na:\n  b: 1\n  c: 2\n d: 3\ne: 4\n", 5, "indentation"},
		{"a: 1\nb: 2\n- c\nd: 4\n", 3, "expected key"},
		{"a: b: c\nd: 1\n", 1, "mapping values"},
		{"a: 1\nb:\n\tc: 1\nd: 1\n", 3, "indent with spaces"},
		{"a: \"x\nb: 1\nc: 2\n", 1, "never closed"},
		{"a: 'x\n  y'\nb: 'x\nc: 2\n", 3, "never closed"},
		{"a: 1\nb: [x, y\nc: 2\nd: 3\n", 2, "']'"},
		{"a: 1\nword\nc: 2\n", 2, "':'"},
		{"a: 1\nb: *nowhere\nc: 2\n", 2, "nowhere"},
		{"a: 1\nb: &b [*b]\n", 2, "must come after"},
		{"a: 1\n---\nb: 2\n", 2, "second document"},
		{"a: 1\nb: =\n", 2, "bare ="},
		{"a: 1\nb: !vault x\n", 2, "unknown tag"},
		{"a: !!int x\n", 1, "does not fit"},
		{"a: 1\nb: {{ x }}\n", 2, "key must be text"},
		{"a: 1\n<<: 3\n", 2, "<< takes"},
		{"a: 1\nb: \xff\n", 2, "UTF-8"},
		{"a: 1\nb: \x00\n", 2, "control character"},
		{inUTF16("a: 1\nb", false) + "x", 2, "UTF-16"},
		{aliasBomb(), 6, "aliases expand"},
		{nested(300, "x"), 1, "nested"},
		{nested(300, "1"), 1, "nested"},
		{"a: &a " + nested(150, "x") + "\nb: " + nested(150, "*a"), 2, "nested"},
		{"a: " + strings.Repeat("9", 5000), 1, "digits"},
		{strings.Repeat(" ", MaxSize+1), 0, "larger than"},
	} {
		_, err := Parse([]byte(c.text))
		if got, ok := errors.AsType[*Error](err); !ok || got.Line != c.line || !strings.Contains(got.Message, c.want) {
			t.Errorf("%.50q: got %v, want line %d and %q", c.text, err, c.line, c.want)
		}
	}
}

func TestJSONErrorsNameTheLine(t *testing.T) {
	_, err := ParseJSON([]byte("{\n\"a\": 1,\n\"b\": yes\n}"))
	if got := Problem("a.json", err).Error(); !strings.HasPrefix(got, "a.json:3: not valid JSON") {
		t.Errorf("got %q", got)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a: &a [1, 0x1F, {b: 1:30.5}]\nc: {<<: {d: *a}}", "name: 4.10\ncount: '3'\nwait: 2d", `a: "\/`, "? |\n x\n: !!float .nan", inUTF16("a: 1", true)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		node, err := Parse(data)
		if _, placed := errors.AsType[*Error](err); err != nil && (!placed || node != nil) {
			t.Fatalf("got %v with the error %#v", node, err)
		}
		node.Value()
		for _, p := range Decode(node, new(everything), Options{File: "f", Strict: true}) {
			if p.File != "f" || node != nil && p.Line == 0 {
				t.Errorf("%v has no place", p)
			}
		}
	})
}

func FuzzJSONAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{`{"a": [1e3, -0.5, 7, "\ud83d\ude00\/\\"], "a": {"": null}}`, `"x"`, "12", "[[],{}]"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var want, got any
		if json.Unmarshal(data, &want) != nil || len(data) > maxDepth || !bytes.Equal(data, bytes.ToValidUTF8(data, nil)) {
			return
		}
		node, err := ParseJSON(data)
		again, _ := json.Marshal(node.Value())
		if err := errors.Join(err, json.Unmarshal(again, &got)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %v (%v), want %v", got, err, want)
		}
	})
}
