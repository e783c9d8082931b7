package ocmsim

import (
	"strings"
	"testing"
)

type named string

func (n named) field(string) string { return string(n) }

// FuzzSearch also checks that any text, quoted as the client does, finds itself and nothing else.
func FuzzSearch(f *testing.F) {
	f.Add("name in ('a','it''s') and (id like 'x%_' or managed = true)", "a' or name != '")
	f.Fuzz(func(t *testing.T, search, name string) {
		if e, err := parseSearch(search, nil); err == nil {
			e.matches(named(name))
			e.pinned("name")
		}
		e, err := parseSearch("name = '"+strings.ReplaceAll(name, "'", "''")+"'", nil)
		if err != nil || !e.matches(named(name)) || e.matches(named(name+"x")) {
			t.Errorf("%q is not found alone: %v", name, err)
		}
	})
}
