package demo_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"drover/internal/app/demo"
	"drover/internal/lib/term"
	"drover/internal/lib/version"
	"drover/internal/sim/ocmsim"
	"drover/internal/upgrade/timeline"
)

func TestShop(t *testing.T) {
	scenario, err := demo.Shop(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	world, err := demo.Start(t.Context(), scenario)
	if err != nil {
		t.Fatal(err)
	}
	defer world.Close()
	running := map[string]version.Version{}
	for _, c := range world.Sim.Clusters() {
		running[c.Name] = version.MustParse(c.Version)
	}
	for _, c := range scenario.Fleet.OpenShift {
		running[c.Name] = version.MustParse(c.Version)
	}
	out, err := world.Run(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	if len(out.Problems) > 0 || len(world.Sim.Violations()) > 0 {
		t.Fatalf("problems: %v\nviolations: %v", out.Problems, world.Sim.Violations())
	}

	t.Run("no sector overtakes and the bad version stops at the canaries", func(t *testing.T) {
		checkBookings(t, running, world.Sim.Events())
	})
	t.Run("every cluster crosses a minor, and the timeline ends where it is", func(t *testing.T) {
		if len(out.Tracks) != 31 {
			t.Fatalf("got %d tracks", len(out.Tracks))
		}
		for _, track := range out.Tracks {
			inOCM, _ := world.Sim.Cluster(track.Name)
			selfManaged, _ := world.Sim.OpenShift(track.Name)
			batch, _ := world.Sim.ClusterAPI(track.Name)
			runs := cmp.Or(inOCM.Version, selfManaged.Version, batch.Version)
			if drawn := track.At(out.End).String(); drawn != runs || !strings.HasPrefix(drawn, "4.21.") && drawn != "1.35.0" {
				t.Errorf("%s is on %s, and drawn on %s", track.Name, runs, drawn)
			}
		}
	})
	t.Run("the highlights tell of the halt, the gate and the pools", func(t *testing.T) {
		told := fmt.Sprint(out.Highlights())
		for _, want := range []string{"drover halted 4.21.5", "skipped the halted 4.21.5", "agreed to the version gate", "acknowledged ack-4.20", "node pools followed"} {
			if !strings.Contains(told, want) {
				t.Errorf("no %q in %s", want, told)
			}
		}
	})
}

// checkBookings replays the simulator's own log, which owes nothing to the timeline.
func checkBookings(t *testing.T, running map[string]version.Version, events []ocmsim.Event) {
	follows, checked := map[string]string{"canary": "stage", "prod": "canary"}, 0
	failed := false
	for _, e := range events {
		failed = failed || e.Kind == ocmsim.Failed
		if e.Kind == ocmsim.Finished && e.NodePool == "" {
			running[e.Cluster] = version.MustParse(e.Version)
		}
		if e.Kind != ocmsim.Booked {
			continue
		}
		if e.Version == "4.21.5" && (failed || strings.HasPrefix(e.Cluster, "prod")) {
			t.Errorf("%s booked the bad version", e.Cluster)
		}
		sector, _, _ := strings.Cut(e.Cluster, "-")
		for name, v := range running {
			if !strings.HasPrefix(name, follows[sector]+"-") {
				continue
			}
			checked++
			if v.Less(version.MustParse(e.Version)) {
				t.Errorf("%s booked %s while %s was on %s", e.Cluster, e.Version, name, v)
			}
		}
	}
	if checked == 0 {
		t.Error("no later sector booked anything")
	}
}

func TestPictureFitsThePageWhateverTheFleet(t *testing.T) {
	start := time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	for _, hours := range []int{1, 64, 65, 30 * 24, 33 * 24, 366 * 24} {
		out := demo.Outcome{Start: start, End: start.Add(time.Duration(hours) * time.Hour)}
		for i := range 70 {
			v := version.MustParse(fmt.Sprintf("4.20.%d-nightly.20260105", i))
			out.Releases = append(out.Releases, &timeline.Release{Version: v, Offered: out.End})
			out.Tracks = append(out.Tracks, &timeline.Track{Name: "\x1b[2J" + strings.Repeat("é", i), Hosted: true, Stays: []timeline.Stay{{Version: v, Since: start}}})
		}
		var text strings.Builder
		out.WritePicture(&text, term.Style{})
		for line := range strings.SplitSeq(text.String(), "\n") {
			if utf8.RuneCountInString(line) > timeline.PageWidth || strings.Contains(line, "\x1b") {
				t.Fatalf("%d hours: line %q", hours, line)
			}
		}
		if !strings.Contains(text.String(), "and 50 more") {
			t.Errorf("%d hours: the rows that were left out are not mentioned", hours)
		}
	}
}
