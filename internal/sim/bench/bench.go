// Package bench measures the real drover binary as a child process. Run it with
//
//	go test ./internal/sim/bench -run '^$' -bench . -benchtime 5x
package bench

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Binary is a freshly built drover.
type Binary struct {
	dir string
	// Env is added to the environment of each run.
	Env []string
	// Fails is set where each run must end with an error.
	Fails bool
}

// Build compiles drover as a release does, and the program that measures it, into a temporary folder.
func Build(tb testing.TB) Binary {
	tb.Helper()
	dir := tb.TempDir()
	build := exec.CommandContext(tb.Context(), "go", "build", "-trimpath", "-ldflags=-s -w", "-o", dir, "drover/cmd/drover", "drover/internal/sim/bench/measure")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		tb.Fatalf("build drover: %v\n%s", err, out)
	}
	return Binary{dir: dir}
}

// Usage is what one run took.
type Usage struct {
	Wall, CPU time.Duration
	PeakBytes int64
}

// Run runs drover in dir, which is also its home, and returns its standard output.
// None of the caller's environment reaches it. A run that ends otherwise than Fails says ends the benchmark.
func (b Binary) Run(tb testing.TB, dir string, args ...string) ([]byte, Usage) {
	tb.Helper()
	return b.RunWhile(tb, dir, nil, args...)
}

// RunWhile is Run that calls meanwhile, unless it is nil, and then interrupts drover.
// The context of meanwhile ends if drover does.
func (b Binary) RunWhile(tb testing.TB, dir string, meanwhile func(context.Context), args ...string) ([]byte, Usage) {
	tb.Helper()
	figures := filepath.Join(tb.TempDir(), "usage")
	cmd := exec.CommandContext(tb.Context(), filepath.Join(b.dir, "measure"), append([]string{figures, filepath.Join(b.dir, "drover")}, args...)...)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.Env = dir, &stdout, &stderr, []string{"HOME=" + dir, "AWS_EC2_METADATA_DISABLED=true"}
	cmd.Env = append(cmd.Env, b.Env...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	if err := cmd.Start(); err != nil {
		tb.Fatalf("start drover: %v", err)
	}
	running, ended := context.WithCancel(tb.Context())
	exit := make(chan error, 1)
	go func() {
		defer ended()
		exit <- cmd.Wait()
	}()
	if meanwhile != nil {
		meanwhile(running)
		_ = cmd.Cancel() // If drover has ended by itself, its exit says why.
	}
	err := <-exit
	out := stdout.Bytes()
	if (err != nil) != b.Fails {
		tb.Fatalf("drover %v: %v\n%s\n%s", args, err, &stderr, out[max(0, len(out)-2000):])
	}
	var u Usage
	text, err := os.ReadFile(figures)
	if err == nil {
		_, err = fmt.Sscan(string(text), &u.Wall, &u.CPU, &u.PeakBytes)
	}
	if err != nil {
		tb.Fatalf("read the usage: %v", err)
	}
	return out, u
}

// Report gives the mean times and the highest peak of the runs as the benchmark's metrics.
func Report(b *testing.B, runs []Usage) {
	var all Usage
	for _, u := range runs {
		all = Usage{all.Wall + u.Wall, all.CPU + u.CPU, max(all.PeakBytes, u.PeakBytes)}
	}
	// The default figure would count the benchmark's own checks.
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(all.Wall.Seconds()/float64(len(runs)), "wall-s/op")
	b.ReportMetric(all.CPU.Seconds()/float64(len(runs)), "cpu-s/op")
	b.ReportMetric(float64(all.PeakBytes)/(1<<20), "peak-MiB")
}
