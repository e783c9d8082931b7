package selector

import (
	"strings"
	"testing"
)

func shop() map[string]any {
	return map[string]any{"name": "my-shop", "delete": false, "gone": nil, "list": []any{"a", "b"},
		"labels": map[string]any{"a.b": "1"}, "cluster": map[string]any{"name": "west"}}
}

func TestSelects(t *testing.T) {
	for filter, want := range map[string]bool{
		`*`: true, `?@.name=~"shop"`: true, `?(@.name=my-shop)`: true, `?@.labels.'a.b'=1`: true,
		`?@.cluster.name="west" & @.name=='x'`: false, `?(@.name>"a") & (@.delete=false)`: true,
		`?@.gone`: false, `?@.nope!="x"`: false, `?@.name!=1`: false, `?@.delete`: true,
		`?@.labels['a.b']<=1`: true, `?@.labels.'a.b'<1`: false, `?@.list[*]=b`: true,
	} {
		s, err := Parse("$.namespace[" + filter + "]")
		got := false
		if err == nil {
			got, err = s.Match(shop())
		}
		if err != nil || got != want {
			t.Errorf("%s: want %v (error: %v)", filter, want, err)
		}
	}
}

func TestErrorsSayWhatAndWhere(t *testing.T) {
	for expr, want := range map[string]string{
		`cluster[*]`:            `column 1: expected "namespace"`,
		`namespace[?@.a | @.b]`: `column 16: there is no "or"`,
		`namespace[?@.a="x]`:    "column 16: the quote is never closed",
		`namespace[?@.a=~"("]`:  "column 17: invalid pattern",
		`namespace[*].name`:     "column 13: expected the end",
	} {
		if _, err := Parse(expr); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", expr, err, want)
		}
	}
}

func TestAMatchThatCannotRunFails(t *testing.T) {
	s, _ := Parse(`namespace[?@.list<"a"]`)
	if _, err := s.Match(shop()); err == nil {
		t.Error("a list was put in order with a string")
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`$.namespace[?(@.labels.'a.b'>=1 & @.list[*]=~"a")]`)
	f.Fuzz(func(t *testing.T, expr string) {
		if s, err := Parse(expr); err == nil {
			_, _ = s.Match(shop()) // Only a panic fails here.
		} else if len(expr) <= maxLength && !strings.HasPrefix(err.Error(), "column ") {
			t.Errorf("no place in %v", err)
		}
	})
}
