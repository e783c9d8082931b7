package pyjson

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os/exec"
	"testing"
)

func TestStructsFollowTheirTags(t *testing.T) {
	type inner struct{ In float64 }
	got, err := Compact(struct {
		inner
		Z    json.RawMessage `json:"a"`
		N    json.Number     `json:"n"`
		Nil  []int           `json:"nil"`
		Gone []int           `json:"gone,omitempty"`
		Skip int             `json:"-"`
	}{inner: inner{99}, Z: []byte(`{"é":"<", "b":12345678901234567890}`), N: "0.00001", Gone: []int{}})
	want := `{"In":99.0,"a":{"b":12345678901234567890,"\u00e9":"<"},"n":1e-05,"nil":null}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestBadInputIsRefused(t *testing.T) {
	for _, text := range []string{"", "1 2", "{}}", "[1,"} {
		if _, err := Unmarshal([]byte(text)); err == nil {
			t.Errorf("%q was read", text)
		}
	}
	cycle := map[string]any{}
	cycle["self"] = cycle
	if _, err := Marshal(cycle); err == nil {
		t.Error("a cycle was written")
	}
}

func TestAgreesWithPython(t *testing.T) {
	python, err := exec.LookPath("python3")
	if err != nil {
		t.Skip("python3 is not installed")
	}
	r := rand.New(rand.NewPCG(1, 2))
	var values []any
	for range 5000 {
		values = append(values, map[string]any{
			string(r.Int32N(0x110000)): math.Float64frombits(r.Uint64()),
			string(r.Int32N(0x10000)):  float64(r.IntN(2000)-1000) * math.Pow10(r.IntN(40)-20),
			string(r.Int32N(0x100)):    []any{r.Int64(), nil, true},
		})
	}
	got, err := Marshal(values)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(python, "-c", "import json,sys; print(json.dumps(json.load(sys.stdin), sort_keys=True), end='')")
	cmd.Stdin = bytes.NewReader(got)
	if want, err := cmd.Output(); err != nil || !bytes.Equal(got, want) {
		t.Errorf("Python writes the values differently (error: %v)", err)
	}
}
