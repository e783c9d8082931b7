package problem

import (
	"strings"
	"testing"
)

func TestHintOffersTheNearestName(t *testing.T) {
	known := []string{"stage", "prod", "canary"}
	for name, want := range map[string]string{
		"prdo":    ` (did you mean "prod"?)`,
		"Stage":   ` (did you mean "stage"?)`,
		"cannary": ` (did you mean "canary"?)`,
		"europe":  " (known: canary, prod, stage)",
	} {
		if got := Hint(name, known); got != want {
			t.Errorf("Hint(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestNearestCountsEachKindOfSlipUpToItsLimit(t *testing.T) {
	for name, want := range map[string]bool{
		"production-europe-1":      true,
		"rpoductoin-euorpe-1":      true,
		"roduction-Europa-12":      true,
		"production-europe-1-old":  true,
		"production-europe-1-test": false,
		"xxxxxction-europe-1":      false,
	} {
		if _, got := Nearest(name, []string{"production-europe-1"}); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestHugeNamesAreNeitherComparedNorListed(t *testing.T) {
	huge := strings.Repeat("a", 1<<20)
	for _, name := range []string{huge, "stage"} {
		if got := Hint(name, []string{huge + "b"}); got != "" {
			t.Errorf("got %.40q", got)
		}
	}
}

func TestListIsSortedByPlaceWithoutRepeats(t *testing.T) {
	late, early := New(Pos{"a.yml", 10}, "cluster x", "bad"), Warn(Pos{"a.yml", 9}, "", "odd")
	list := List{late, early, late}.Sorted()
	if got, want := list.Text(), "a.yml:9: odd; a.yml:10: cluster x: bad"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if !list.Failed() || (List{early}).Failed() {
		t.Error("only an error may fail a run")
	}
}
