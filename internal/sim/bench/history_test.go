package bench_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"drover/internal/runtime/journal"
	"drover/internal/runtime/state"
	"drover/internal/sim/bench"
)

// writeJournal spreads entries about 10,000 clusters evenly over the days before now, in pages of 100.
func writeJournal(b *testing.B, path string, entries, days int) {
	at, err := time.Parse(time.RFC3339, now)
	if err != nil {
		b.Fatal(err)
	}
	store, err := state.OpenSQLite(path, false)
	if err != nil {
		b.Fatal(err)
	}
	defer store.Close()
	apart := time.Duration(days) * 24 * time.Hour / time.Duration(entries)
	page := make([]journal.Entry, 100)
	for i := range entries {
		cluster, when := i/3%10000, at.Add(-time.Duration(entries-i)*apart)
		org := fmt.Sprint("org-", cluster/clustersPerOrg)
		page[i%len(page)] = journal.Entry{
			ID: fmt.Sprintf("%020x", i), At: when, Kind: []journal.Kind{journal.Booked, journal.Started, journal.Finished}[i%3], Actor: journal.ByDrover,
			Env: "bench", OrgID: org, Org: org, Rollout: "labels", Sector: "prod", Workloads: []string{"web"},
			ClusterID: fmt.Sprintf("%032x", cluster), Cluster: fmt.Sprintf("prod-%05d", cluster),
			From: "4.18.23", Version: newest, Start: when.Add(-time.Hour), Why: "it has soaked 7 of 7 days for web, and sector canary runs it",
		}
		if (i+1)%len(page) > 0 {
			continue
		}
		if err := journal.Append(b.Context(), store, page...); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkHistory is a new process that prints a part of a large journal.
func BenchmarkHistory(b *testing.B) {
	drover := bench.Build(b)
	for _, size := range []struct{ entries, days int }{{200_000, 400}, {200_000, 4}, {2_000_000, 400}} {
		b.Run(fmt.Sprintf("entries=%d/days=%d", size.entries, size.days), func(b *testing.B) {
			dir := b.TempDir()
			writeJournal(b, filepath.Join(dir, "state.db"), size.entries, size.days)
			ask := func(name string, want int, flags ...string) {
				b.Run(name, func(b *testing.B) {
					var runs []bench.Usage
					for b.Loop() {
						out, usage := drover.Run(b, dir, append([]string{"upgrades", "history", "--state", "state.db"}, flags...)...)
						runs = append(runs, usage)
						if got := bytes.Count(out, []byte(newest)); got != want {
							b.Fatalf("got %d entries, want %d", got, want)
						}
					}
					bench.Report(b, runs)
				})
			}
			ask("limit", 10, "--limit", "10")
			ask("cluster", 3*(size.entries/30_000+1), "--cluster", "prod-00000")
			if size.entries > 200_000 || size.days < 400 {
				return
			}
			for _, form := range []string{"text", "json", "csv"} {
				ask(form, size.entries, "-o", form)
			}
		})
	}
}
