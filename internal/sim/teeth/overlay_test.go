package main

import (
	"go/parser"
	"go/token"
	"strings"
	"testing"
)

const root = "../../.."

// A function that is renamed would otherwise show only in the next make teeth.
func TestEachBrakeCanBeCut(t *testing.T) {
	changed, err := cutAll(root, brakes())
	if err != nil {
		t.Fatal(err)
	}
	var all strings.Builder
	for path, text := range changed {
		if _, err := parser.ParseFile(token.NewFileSet(), path, text, 0); err != nil {
			t.Error(err)
		}
		all.Write(text)
	}
	for _, b := range brakes() {
		if got := strings.Count(all.String(), `brakeOut == "`+b.name+`"`); got != len(b.cuts) {
			t.Errorf("%s is cut in %d places, want %d", b.name, got, len(b.cuts))
		}
	}
}

func TestAFunctionThatIsGoneIsNamed(t *testing.T) {
	_, err := cutAll(root, []brake{judged("soak", "", 0, inPlan("pass.gone", "return"))})
	if want := "brake soak: internal/upgrade/plan has no function pass.gone"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
