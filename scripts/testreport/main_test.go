package main

import (
	"strings"
	"testing"
)

func TestReport(t *testing.T) {
	for name, c := range map[string]struct {
		events, want string
		ok           bool
	}{
		"passes are quiet and skips are listed": {`{"Action":"output","Package":"p","Test":"TestA","Output":"chatter\n"}
{"Action":"pass","Package":"p","Test":"TestA"}
{"Action":"output","Package":"p","Test":"TestB","Output":"    b_test.go:9: no vault\n"}
{"Action":"output","Package":"p","Test":"TestB","Output":"--- SKIP: TestB (0.00s)\n"}
{"Action":"skip","Package":"p","Test":"TestB"}
{"Action":"output","Package":"p","Output":"PASS\n"}
{"Action":"output","Package":"p","Output":"ok p\n"}`,
			"ok p\n\n1 passed, 0 failed, 1 skipped (subtests included)\n  skipped p TestB: b_test.go:9: no vault\n", true},
		"a failure shows its output": {`{"Action":"output","Package":"p","Test":"TestA","Output":"got 2\n"}
{"Action":"fail","Package":"p","Test":"TestA"}`, "got 2\n\n0 passed, 1 failed", false},
		"a timeout shows its output": {`{"Action":"output","Package":"p","Test":"TestA","Output":"panic: timed out\n"}
{"Action":"fail","Package":"p"}`, "panic: timed out\n", false},
		"a build error shows": {`{"Action":"build-output","Output":"a.go:1: undefined\n"}
{"Action":"fail","Package":"p"}`, "a.go:1: undefined\n", false},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			if ok := report(strings.NewReader(c.events), &out); ok != c.ok || !strings.HasPrefix(out.String(), c.want) {
				t.Errorf("got %v and %q, want %v and %q", ok, out.String(), c.ok, c.want)
			}
		})
	}
}
