// Soak plays seeded fleets through a simulated year each, and fails if the checker finds a rule broken.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"drover/internal/sim/simtest"
)

const day = 24 * time.Hour

type options struct {
	first, last uint64
	days        int
	// until ends the run at the first finding of this rule.
	until   simtest.Rule
	verbose bool
}

func main() {
	o := options{last: 99}
	flag.Func("seeds", "one seed, or a range such as 0-99 (the default)", o.setSeeds)
	flag.IntVar(&o.days, "days", 365, "simulated days for each seed")
	flag.StringVar((*string)(&o.until), "until", "", "take the seeds one by one, and print only the first finding of this `rule`")
	flag.BoolVar(&o.verbose, "v", false, "print each fleet's scenario and log, and what holds its clusters at the end")
	flag.Parse()
	if flag.NArg() > 0 || o.days < 14 {
		fmt.Fprintln(os.Stderr, "soak takes only flags, and at least 14 days")
		os.Exit(2)
	}
	// The live heap is a few megabytes, so the collector would otherwise run in almost every pass.
	debug.SetGCPercent(800)

	run := soakAll
	if o.until != "" {
		run = hunt
	}
	found, err := run(context.Background(), o)
	switch {
	case err != nil:
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	case found:
		os.Exit(1)
	}
}

func (o *options) setSeeds(text string) error {
	first, last, isRange := strings.Cut(text, "-")
	if !isRange {
		last = first
	}
	var firstErr, lastErr error
	o.first, firstErr = strconv.ParseUint(first, 10, 32)
	o.last, lastErr = strconv.ParseUint(last, 10, 32)
	if firstErr != nil || lastErr != nil || o.last < o.first {
		return fmt.Errorf("want a seed such as 7, or a range such as 0-99")
	}
	return nil
}

func (o options) span() time.Duration { return time.Duration(o.days) * day }

// withSoak starts a seed's scenario in a folder of its own.
func (o options) withSoak(ctx context.Context, seed uint64, play func(*simtest.LongRun)) error {
	dir, err := os.MkdirTemp("", "soak")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	soak, err := simtest.NewLongRun(ctx, simtest.GenerateLong(seed, o.span()), dir)
	if err != nil {
		return fmt.Errorf("seed %d: %w", seed, err)
	}
	play(soak)
	return nil
}

func soakAll(ctx context.Context, o options) (found bool, err error) {
	var mu sync.Mutex
	var total simtest.Tally
	findings := 0
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for seed := o.first; seed <= o.last; seed++ {
		group.Go(func() error {
			return o.withSoak(ctx, seed, func(soak *simtest.LongRun) {
				soak.Play(ctx, o.span())
				own, tally := soak.Finish(ctx), soak.Tally()
				mu.Lock()
				defer mu.Unlock()
				if o.verbose {
					soak.Describe(ctx, os.Stdout)
				}
				printSeed(seed, tally, own)
				total.Add(tally)
				findings += len(own)
			})
		})
	}
	if err := group.Wait(); err != nil {
		return false, err
	}
	years := float64(o.last-o.first+1) * float64(o.days) / 365
	fmt.Printf("\nseeds %d-%d: %.1f simulated years, %d passes, %d upgrades, %d kills, %d findings\n", o.first, o.last, years, total.Passes, total.Upgrades, total.Kills, findings)
	fmt.Printf("%d OpenShift releases, %d failed upgrades, %d withdrawals, %d orders, %d slips\n", total.Releases, total.Failures, total.Withdrawals, total.Orders, total.Slips)
	return findings > 0, nil
}

func printSeed(seed uint64, t simtest.Tally, findings []simtest.Finding) {
	fmt.Printf("seed %d: %d passes, %d upgrades, %d kills, %d findings\n", seed, t.Passes, t.Upgrades, t.Kills, len(findings))
	for _, f := range findings[:min(len(findings), 5)] {
		fmt.Println("  ", f)
	}
	if len(findings) > 0 {
		fmt.Printf("   repeat it with: make soak SEEDS=%d SOAKFLAGS=-v\n", seed)
	}
}

// hunt judges each fleet week by week, and stops at the first finding of one rule.
func hunt(ctx context.Context, o options) (found bool, err error) {
	for seed := o.first; seed <= o.last && !found && err == nil; seed++ {
		err = o.withSoak(ctx, seed, func(soak *simtest.LongRun) {
			for range o.days / 7 {
				for _, f := range soak.Play(ctx, 7*day) {
					if f.Rule == o.until {
						fmt.Printf("seed %d: %s\n", seed, f)
						found = true
						return
					}
				}
			}
		})
	}
	return found, err
}
