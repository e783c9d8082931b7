package problem

import "testing"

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
