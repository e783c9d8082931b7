package yaml11

import (
	"strings"
	"testing"
)

func TestEveryShapeOfTooManyValuesIsRefused(t *testing.T) {
	for _, unit := range []string{"1,", "-\n", "- ", "-\u0085", "?\n", "a:\n", "---\n", "[", "{"} {
		_, err := ParseAll([]byte(strings.Repeat(unit, maxValues+1)))
		if err == nil || !strings.Contains(err.Error(), "more than 1000000 values") {
			t.Errorf("%q: got %v", unit, err)
		}
	}
	_, err := ParseJSON([]byte("[" + strings.Repeat("1,", maxValues) + "1]"))
	if err == nil || !strings.Contains(err.Error(), "more than 1000000 values") {
		t.Errorf("JSON: got %v", err)
	}
}

func TestDashesInWordsAreNoValues(t *testing.T) {
	if err := CheckValues([]byte(strings.Repeat("a-b ", maxValues+1))); err != nil {
		t.Error(err)
	}
}

func TestLongListIsRefusedAsOneMistake(t *testing.T) {
	var file struct {
		Names []struct{} `yaml:"names"`
	}
	problems := Decode(mustParse(t, `{"names": [`+strings.Repeat("1,", maxItems)+"1]}"), &file, Options{File: "a.yml"})
	if got, want := problems.Text(), "a.yml:1: names: the list has more than 100000 items"; got != want {
		t.Errorf("got %.200q, want %q", got, want)
	}
}

func TestSyntaxErrorInALargeFileIsPlacedWithoutASearch(t *testing.T) {
	_, err := Parse([]byte("a: " + strings.Repeat("x", maxSearched) + "\nb: 1\nc: @\n"))
	if err == nil || !strings.HasPrefix(err.Error(), "line 3: not valid YAML, here or further down") {
		t.Errorf("got %v", err)
	}
}
