package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// verdict records how a helper would have ended its test.
type verdict struct {
	testing.TB
	ended string
}

func (v *verdict) Skipf(string, ...any)  { v.ended = "skip" }
func (v *verdict) Fatalf(string, ...any) { v.ended = "fail" }

func TestMissingProgramSkipsButFailsInCI(t *testing.T) {
	for ci, want := range map[string]string{"": "skip", "true": "fail"} {
		t.Setenv("CI", ci)
		v := &verdict{TB: t}
		Program(v, "no-such-program")
		if v.ended != want {
			t.Errorf("CI=%q: got %q, want %q", ci, v.ended, want)
		}
	}
}

func TestProgramIsFoundOnPath(t *testing.T) {
	want := filepath.Join(t.TempDir(), "example")
	if err := os.WriteFile(want, nil, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Dir(want))
	if got := Program(&verdict{TB: t}, "example"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAbsentSharedDataSkipsEvenInCI(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("CI", "true")
	t.Setenv("DROVER_SHARED", dir)
	v := &verdict{TB: t}
	if got := Shared(v, "."); got != dir || v.ended != "" {
		t.Errorf("present: got %q and %q", got, v.ended)
	}
	Shared(v, "absent")
	if v.ended != "skip" {
		t.Errorf("absent: got %q", v.ended)
	}
}

func TestIsolateHidesLoginsUntilTheTestEnds(t *testing.T) {
	t.Setenv("OCM_TOKEN", "example")
	home := os.Getenv("HOME")
	t.Run("isolated", func(t *testing.T) {
		Isolate(t)
		if _, set := os.LookupEnv("OCM_TOKEN"); set || os.Getenv("HOME") == home || os.Getenv("AWS_EC2_METADATA_DISABLED") != "true" {
			t.Error("the environment still leads outside")
		}
	})
	if os.Getenv("OCM_TOKEN") != "example" {
		t.Error("OCM_TOKEN was not restored")
	}
}
