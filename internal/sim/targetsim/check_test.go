package targetsim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/sim/ocmsim"
)

// edge is a row of a graph's history. The checker reads these itself, and shares no code with the planner or the simulator.
type edge struct {
	channel, from, to string
	// risks have their ! where they always apply.
	risks        []string
	since, until time.Time
}

// release is the three numbers of a version.
type release [3]int

func releaseOf(text string) (r release) {
	// A minor leaves the patch at 0.
	_, _ = fmt.Sscanf(text, "%d.%d.%d", &r[0], &r[1], &r[2])
	return r
}

func compareMinors(a, b string) int {
	x, y := releaseOf(a), releaseOf(b)
	return slices.Compare(x[:2], y[:2])
}

// judge holds a log to the graph's history, and to the rules.
type judge struct {
	history []edge
	// channel is where all clusters start, and target is a minor or empty.
	channel, target string
	accepted        []string
}

// findings names each hop that was neither recommended nor accepted at its start, and whatever went beyond the target.
func (j judge) findings(events []ocmsim.Event) (found []string) {
	switched := map[string]string{}
	for _, e := range events {
		var faults []string
		switch {
		case e.Kind == ocmsim.ChannelSwitched:
			switched[e.Cluster] = e.Channel
			faults = j.channelFaults(e.Channel)
		case e.Kind == ocmsim.Started && e.NodePool == "":
			channel, moved := switched[e.Cluster]
			if !moved {
				channel = j.channel
			}
			faults = j.hopFaults(e, channel)
		}
		for _, fault := range faults {
			found = append(found, fmt.Sprintf("%s %s from %s to %s%s: %s", e.At.Format(time.DateTime), e.Cluster, e.From, e.Version, e.Channel, fault))
		}
	}
	return found
}

func (j judge) channelFaults(channel string) (faults []string) {
	group, minor, _ := strings.Cut(channel, "-")
	if !strings.HasPrefix(j.channel, group+"-") {
		faults = append(faults, "another group")
	}
	if j.target != "" && compareMinors(minor, j.target) > 0 {
		faults = append(faults, "beyond the target")
	}
	return faults
}

func (j judge) hopFaults(hop ocmsim.Event, channel string) (faults []string) {
	exists := false
	for _, e := range j.history {
		over := !e.until.IsZero() && !e.until.After(hop.At)
		if e.channel != channel || e.from != hop.From || e.to != hop.Version || e.since.After(hop.At) || over {
			continue
		}
		exists = true
		for _, risk := range e.risks {
			if !slices.Contains(j.accepted, strings.TrimSuffix(risk, "!")) {
				faults = append(faults, "the risk "+risk)
			}
		}
	}
	if !exists {
		faults = append(faults, "no edge in "+channel)
	}
	if j.target != "" && compareMinors(hop.Version, j.target) > 0 {
		faults = append(faults, "beyond the target")
	}
	return faults
}

func TestTheCheckerFindsEachKindOfWrongHop(t *testing.T) {
	noon := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	j := judge{channel: "stable-4.17", target: "4.17", accepted: []string{"Mild"}, history: []edge{
		{channel: "stable-4.17", from: "4.16.1", to: "4.17.1", until: noon},
		{channel: "stable-4.17", from: "4.16.1", to: "4.17.1", since: noon, risks: []string{"Mild", "Grave!"}},
		{channel: "stable-4.17", from: "4.16.1", to: "4.17.2", since: noon, until: noon.Add(time.Hour), risks: []string{"Mild"}},
		{channel: "stable-4.17", from: "4.16.1", to: "4.18.1"},
		{channel: "fast-4.17", from: "4.16.1", to: "4.17.3"},
	}}
	hop := func(to string, afterNoon time.Duration) ocmsim.Event {
		return ocmsim.Event{Kind: ocmsim.Started, From: "4.16.1", Version: to, At: noon.Add(afterNoon)}
	}
	for _, c := range []struct {
		event ocmsim.Event
		want  string
	}{
		{hop("4.17.1", -time.Second), ""},
		{hop("4.17.1", 0), "the risk Grave!"},
		{hop("4.17.2", -time.Second), "no edge in stable-4.17"},
		{hop("4.17.2", 0), ""},
		{hop("4.17.2", time.Hour), "no edge in stable-4.17"},
		{hop("4.17.3", 0), "no edge in stable-4.17"},
		{hop("4.18.1", 0), "beyond the target"},
		{ocmsim.Event{Kind: ocmsim.ChannelSwitched, Channel: "stable-4.18"}, "beyond the target"},
		{ocmsim.Event{Kind: ocmsim.ChannelSwitched, Channel: "eus-4.16"}, "another group"},
	} {
		if _, got, _ := strings.Cut(strings.Join(j.findings([]ocmsim.Event{c.event}), "\n"), ": "); got != c.want {
			t.Errorf("%+v: found %q, want %q", c.event, got, c.want)
		}
	}
}
