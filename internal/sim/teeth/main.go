// Teeth takes drover's brakes out one at a time, and fails unless the simulation catches each. Its arguments name
// the brakes to try, which are otherwise all. It runs in the repository's root.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"drover/internal/lib/parallel"
)

// huntDays is how much of each seed's year is played. Seeds differ in their rules, so many beginnings press more brakes than one whole year.
const huntDays = "70"

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "teeth:", err)
		os.Exit(1)
	}
}

func run(names []string) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "teeth")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := bench{dir: dir}
	if err := b.build(chosen); err != nil {
		return err
	}
	missed := b.tryAll(chosen)
	fmt.Printf("\n%d of %d brakes caught\n", len(chosen)-len(missed), len(chosen))
	if missed != nil {
		return fmt.Errorf("not caught: %s", strings.Join(missed, ", "))
	}
	return nil
}

func choose(names []string) ([]brake, error) {
	var known []string
	for _, b := range brakes() {
		known = append(known, b.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no brake %q; there are %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(brakes(), func(b brake) bool { return len(names) > 0 && !slices.Contains(names, b.name) }), nil
}

// bench has the programs that were built with the overlay.
type bench struct {
	dir string
}

// build cuts all brakes, whichever are chosen, so that Go's cache serves any later run.
func (b bench) build(chosen []brake) error {
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	changed, err := cutAll(root, brakes())
	if err != nil {
		return err
	}
	overlay, err := changed.writeOverlay(b.dir)
	if err != nil {
		return err
	}
	commands := [][]string{{"build", "-overlay", overlay, "-o", b.dir, "./internal/sim/soak"}}
	for _, dir := range []string{simtestDir, targetsimDir} {
		if slices.ContainsFunc(chosen, func(c brake) bool { return c.witness.dir == dir }) {
			commands = append(commands, []string{"test", "-c", "-vet=off", "-overlay", overlay, "-o", b.dir, "./" + dir})
		}
	}
	for _, args := range commands {
		if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
			return fmt.Errorf("go %s: %w\n%s", args[0], err, out)
		}
	}
	return nil
}

var (
	soakFinding = regexp.MustCompile(`(?m)^(seed \d+: .*)`)
	testFinding = regexp.MustCompile(`(?m)^\s+\w+_test\.go:\d+: (.*)`)
)

// tryAll prints each result as it comes, and returns the names of the brakes that were not caught.
func (b bench) tryAll(chosen []brake) (missed []string) {
	var mu sync.Mutex
	parallel.Each(runtime.GOMAXPROCS(0), chosen, func(_ int, brake brake) {
		finding, err := b.try(brake)
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			missed, finding = append(missed, brake.name), "NOT CAUGHT: "+err.Error()
		}
		fmt.Printf("%-23s %s\n", brake.name, finding)
	})
	return missed
}

// try returns the first finding with the brake out. make soak and make test show that there is none with it in.
func (b bench) try(brake brake) (string, error) {
	command, finding := b.command(brake)
	command.Env = append(os.Environ(), brakeVariable+"="+brake.name)
	out, err := command.CombinedOutput()
	found := finding.FindSubmatch(out)
	switch {
	case err == nil:
		return "", fmt.Errorf("no finding in %s", strings.Join(command.Args[1:], " "))
	case found == nil:
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return strings.TrimSpace(brake.witness.test + " " + string(found[1])), nil
}

// command returns what must catch a brake, and how that words a finding.
func (b bench) command(brake brake) (*exec.Cmd, *regexp.Regexp) {
	if brake.rule != "" {
		seeds := fmt.Sprintf("%d-99", brake.firstSeed)
		return exec.Command(filepath.Join(b.dir, "soak"), "-seeds", seeds, "-days", huntDays, "-until", string(brake.rule)), soakFinding
	}
	program := filepath.Join(b.dir, filepath.Base(brake.witness.dir)+".test")
	command := exec.Command(program, "-test.run", "^"+brake.witness.test+"$", "-test.failfast", "-test.timeout", "10m")
	command.Dir = brake.witness.dir
	return command, testFinding
}
