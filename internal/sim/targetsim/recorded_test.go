package targetsim_test

import (
	"compress/gzip"
	"encoding/csv"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/sim/testenv"
)

// recordedDays is the length of the recording, which starts on 1 June 2025.
const recordedDays = 445

// recorded is a small fleet in OCM, and the real history of its group of channels.
func recorded(t *testing.T, group, target string) replay {
	t.Helper()
	r := replay{
		judge: judge{channel: group + "-4.16", target: target},
		start: time.Date(2025, 6, 1, 0, 0, 0, 0, time.UTC), version: "4.16.38",
		clusters: []cluster{
			{name: "dev-1", sector: "dev", weekdays: "*"},
			{name: "dev-2", sector: "dev", weekdays: "*"},
			{name: "stage-1", sector: "stage", soakDays: 7, weekdays: "1-5"},
			{name: "stage-2", sector: "stage", soakDays: 7, weekdays: "1-5"},
			{name: "prod-1", sector: "prod", soakDays: 28, weekdays: "2"},
			{name: "prod-2", sector: "prod", soakDays: 28, weekdays: "4"},
		},
	}
	file, err := os.Open(testenv.Shared(t, "data/update-graphs/edges.csv.gz"))
	must(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	must(t, err)
	rows, err := csv.NewReader(unzipped).ReadAll()
	must(t, err)

	first := releaseOf(r.version)
	for _, row := range rows[1:] {
		// No cluster can take an edge that starts below it, and such edges are most of a pass's work.
		if from := releaseOf(row[1]); !strings.HasPrefix(row[0], group+"-") || slices.Compare(from[:], first[:]) < 0 {
			continue
		}
		e := edge{channel: row[0], from: row[1], to: row[2], risks: strings.Fields(row[3])}
		e.since, err = time.Parse(timeLayout, row[4])
		must(t, err)
		if row[5] != "" {
			e.until, err = time.Parse(timeLayout, row[5])
			must(t, err)
		}
		r.history = append(r.history, e)
	}
	return r
}

// With -v, this prints the figures of docs/tasks/targets.md.
func TestTheRecordedYear(t *testing.T) {
	for _, c := range []struct{ name, group, target string }{
		{"stable with a target", "stable", "4.20"},
		{"eus with a target", "eus", "4.20"},
		{"stable without", "stable", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := recorded(t, c.group, c.target)
			events := r.play(t, recordedDays, r.allOn("4.20"))
			t.Log("days to 4.20:", r.arrivals(events, "4.20"), r.routes(events))
			r.wantSound(t, events)
			if c.target != "" && !r.allOn(c.target)(events) {
				t.Error("the fleet did not arrive")
			}
		})
	}
}
