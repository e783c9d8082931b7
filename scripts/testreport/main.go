// Testreport reads `go test -json`, prints what plain `go test` would, and then lists the skipped tests
// with their reasons. It exits 1 if anything failed.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

func main() {
	if !report(os.Stdin, os.Stdout) {
		os.Exit(1)
	}
}

type event struct {
	Action, Package, Test, Output string
}

type reporter struct {
	out             io.Writer
	running         map[string]map[string][]string // package, then test, to its output so far
	skipped         []string
	passed, failed  int
	packageIsBroken bool
}

func report(in io.Reader, out io.Writer) (ok bool) {
	r := reporter{out: out, running: map[string]map[string][]string{}}
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		var e event
		switch {
		case json.Unmarshal(lines.Bytes(), &e) != nil:
			fmt.Fprintln(out, lines.Text())
		case e.Test == "":
			r.packageEvent(e)
		default:
			r.testEvent(e)
		}
	}
	if err := lines.Err(); err != nil {
		fmt.Fprintln(out, "testreport:", err)
		return false
	}
	fmt.Fprintf(out, "\n%d passed, %d failed, %d skipped (subtests included)\n", r.passed, r.failed, len(r.skipped))
	slices.Sort(r.skipped)
	for _, line := range r.skipped {
		fmt.Fprintln(out, "  skipped", line)
	}
	return r.failed == 0 && !r.packageIsBroken
}

func (r *reporter) packageEvent(e event) {
	if e.Action == "fail" {
		r.packageIsBroken = true
		// A test that timed out or crashed has no verdict of its own, and its output says why.
		tests := r.running[e.Package]
		for _, name := range slices.Sorted(maps.Keys(tests)) {
			fmt.Fprint(r.out, strings.Join(tests[name], ""))
		}
	}
	if e.Output != "PASS\n" {
		fmt.Fprint(r.out, e.Output)
	}
}

func (r *reporter) testEvent(e event) {
	if r.running[e.Package] == nil {
		r.running[e.Package] = map[string][]string{}
	}
	tests := r.running[e.Package]
	switch e.Action {
	case "pass":
		r.passed++
	case "fail":
		r.failed++
		fmt.Fprint(r.out, strings.Join(tests[e.Test], ""))
	case "skip":
		r.skipped = append(r.skipped, fmt.Sprintf("%s %s: %s", e.Package, e.Test, reason(tests[e.Test])))
	default:
		if !strings.HasPrefix(e.Output, "=== ") {
			tests[e.Test] = append(tests[e.Test], e.Output)
		}
		return
	}
	delete(tests, e.Test)
}

// reason is the last thing that a skipped test said.
func reason(output []string) string {
	for _, line := range slices.Backward(output) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "--- SKIP") {
			return line
		}
	}
	return "no reason given"
}
