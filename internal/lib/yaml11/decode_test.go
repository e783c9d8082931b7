package yaml11

import (
	"net/netip"
	"reflect"
	"slices"
	"testing"
	"time"

	"drover/internal/lib/problem"
)

type named struct {
	Name string `yaml:"name,required"`
}

type everything struct {
	named
	Count   int               `yaml:"count"`
	Small   uint8             `yaml:"small"`
	Ratio   float64           `yaml:"ratio"`
	On      bool              `yaml:"on"`
	Limit   *int              `yaml:"limit"`
	Tags    []string          `yaml:"tags"`
	Labels  map[string]string `yaml:"labels"`
	Free    any               `yaml:"free"`
	Raw     *Node             `yaml:"raw"`
	Wait    time.Duration     `yaml:"wait"`
	At      time.Time         `yaml:"at"`
	Address netip.Addr        `yaml:"address"`
	Items   []named           `yaml:"items"`
}

func wantProblems(t *testing.T, got problem.List, want ...string) {
	t.Helper()
	var lines []string
	for _, p := range got.Sorted() {
		lines = append(lines, p.Error())
	}
	if !slices.Equal(lines, want) {
		t.Errorf("got  %q\nwant %q", lines, want)
	}
}

func TestDecodeFillsEveryKindOfField(t *testing.T) {
	node := mustParse(t, `
name: 4.10
count: "3"
small: 3.0
ratio: 2
on: "yes"
limit: ~
tags: [3, no, 010]
labels: {1: 1.50}
free: {a: [1]}
raw: x
wait: 1d12h
at: 2026-01-02
address: 127.0.0.1
unknown: ignored
`)
	var got everything
	wantProblems(t, Decode(node, &got, Options{}))
	want := everything{
		named: named{"4.10"}, Count: 3, Small: 3, Ratio: 2, On: true, Tags: []string{"3", "no", "010"},
		Labels: map[string]string{"1": "1.50"}, Free: map[string]any{"a": []any{int64(1)}}, Raw: node.Get("raw"),
		Wait: 36 * time.Hour, At: time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC), Address: netip.MustParseAddr("127.0.0.1"),
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestDecodeReportsEveryMistakeAndKeepsTheRest(t *testing.T) {
	var got everything
	wantProblems(t, Decode(mustParse(t, `naame: a
count: 1.5
small: 256
ratio: .nan
on: maybe
limit: [1]
tags: [a, ~, b]
labels: secret
wait: 3
at: soon
items:
- name: kept
- {}
- name:
addrexs: x
`), &got, Options{File: "f", Strict: true}),
		`f:1: a required field is missing: found "naame" (did you mean "name"?)`,
		`f:2: count: expected a whole number, found "1.5"`,
		`f:3: small: the number 256 is out of range`,
		`f:4: ratio: expected a number, found ".nan"`,
		`f:5: on: expected true or false, found "maybe"`,
		`f:6: limit: expected a whole number, found a list`,
		`f:7: tags[1]: a value is required`,
		`f:8: labels: expected a mapping, found text`,
		`f:9: wait: expected a duration such as 90m, 12h or 2d, found "3"`,
		`f:10: at: expected a time such as 2026-03-01 or 2026-03-01T09:00:00Z, found "soon"`,
		`f:13: items[1]: the required field "name" is missing`,
		`f:14: items[2].name: a value is required`,
		`f:15: unknown field "addrexs" (did you mean "address"?)`)
	if !slices.Equal(got.Tags, []string{"a", "b"}) || got.Items[0].Name != "kept" || got.Limit != nil {
		t.Errorf("got %+v", got)
	}
}

func TestEmptyFileLacksRequiredFieldsAndKeepsDefaults(t *testing.T) {
	got := everything{Count: 7}
	wantProblems(t, Decode(mustParse(t, ""), &got, Options{File: "f"}), `f: the required field "name" is missing`)
	if got.Count != 7 {
		t.Errorf("the default became %d", got.Count)
	}
}

func TestLocatedKnowsItsPlace(t *testing.T) {
	var got struct {
		Zero   Located[int]   `yaml:"zero"`
		List   Located[[]int] `yaml:"list"`
		Absent Located[int]   `yaml:"absent"`
	}
	wantProblems(t, Decode(mustParse(t, "a: 1\nzero: 0\nlist:\n- 1"), &got, Options{File: "f"}))
	if !got.Zero.Set || got.Zero.Pos.Where() != "f:2" || got.List.Pos.Line != 3 || got.Absent.Set || got.Absent.Pos.Line != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestIsolatedItemFailsAlone(t *testing.T) {
	var got []Isolated[everything]
	wantProblems(t, Decode(mustParse(t, "- {name: a, count: x}\n- name: b\n-\n"), &got, Options{File: "f"}))
	if len(got) != 3 || got[0].Value.Name != "a" || got[1].Pos.Line != 2 {
		t.Fatalf("got %+v", got)
	}
	wantProblems(t, got[0].Problems, `f:1: [0].count: expected a whole number, found "x"`)
	wantProblems(t, got[1].Problems)
	wantProblems(t, got[2].Problems, "f:3: [2]: a value is required")
}

func TestDurationsMayCountDays(t *testing.T) {
	for text, want := range map[string]time.Duration{"2d": 48 * time.Hour, "0.5d": 12 * time.Hour, "1d1.5h": 1530 * time.Minute, "90m": 90 * time.Minute} {
		if got, err := ParseDuration(text); err != nil || got != want {
			t.Errorf("%s is %v (%v), want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "d", "2", "2d3", "2d-1h", "999999999d"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q was taken for %v", text, got)
		}
	}
}
