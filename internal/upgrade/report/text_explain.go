package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/term"
	"drover/internal/upgrade/plan"
)

// WriteExplanation writes a section for each rollout that the cluster is in.
func WriteExplanation(w io.Writer, style term.Style, doc Explanation) {
	for i, d := range doc.Clusters {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "%s  %s\n", style.Paint(term.Bold, d.Label()), style.Paint(statusCell(d.Status).Color, string(d.Status)))
		fmt.Fprintf(w, "  %s\n\n", term.Safe(d.Reason))
		facts := term.Table{Indent: "  "}
		for _, f := range d.Facts() {
			facts.Add(term.Cell{Text: f.Name, Color: term.Dim}, term.Cell{Text: f.Text})
		}
		facts.Write(w, style)
		if holds := d.HoldsOn(""); len(holds) > 0 {
			fmt.Fprintf(w, "\n%s\n", style.Paint(term.Bold, "Whatever the version"))
			holdTable(holds, doc.At).Write(w, style)
		}
		for _, c := range d.Candidates {
			fmt.Fprintf(w, "\n%s  %s\n", style.Paint(term.Bold, c.Version), d.Verdict(c))
			table := holdTable(d.HoldsOn(c.Version), doc.At)
			for _, risk := range d.AcceptedRisks(c) {
				table.Add(term.Cell{Text: "accepted risk", Color: term.Dim}, term.Cell{Text: risk})
			}
			table.Write(w, style)
		}
	}
}

// HoldsOn returns the holds on a version, or for "" on the cluster as a whole.
func (d Detail) HoldsOn(version string) []Hold {
	return slices.DeleteFunc(slices.Clone(d.Holds), func(h Hold) bool { return h.Version != version })
}

// Verdict says in a few words where a version stands.
func (d Detail) Verdict(c Candidate) string {
	holds := len(d.HoldsOn(c.Version))
	switch {
	case holds > 0:
		return "has " + term.Count(holds, "hold")
	case d.Status == plan.Invalid:
		return "is not judged until the mistake is corrected"
	case slices.ContainsFunc(d.Actions, func(a Action) bool { return a.Kind.Books() && a.Version == c.Version }):
		return "is " + bookedWord(d.traits) + " by this plan"
	case c.Version == d.Version:
		return "is the control plane's version, which the node pools follow"
	default:
		return fmt.Sprintf("is eligible (days soaked: %g)", c.SoakedDays)
	}
}

// bookedWord is what drover's write does to an upgrade.
func bookedWord(t *plan.Traits) string {
	if t.StartsWhenWritten() {
		return "started"
	}
	return "booked"
}

// Fact is one line of what is known of a cluster.
type Fact struct{ Name, Text string }

// Facts returns the cluster's version and policy in words.
func (d Detail) Facts() (facts []Fact) {
	p := d.Policy
	add := func(name string, values ...string) {
		if text := strings.Join(values, ", "); text != "" {
			facts = append(facts, Fact{name, text})
		}
	}
	add("Cluster id", d.ClusterID)
	if d.Rollout == plan.Fleet {
		add("Rollout", "fleet "+d.Org, "provider "+d.Provider, "stream "+string(d.Stream))
	} else {
		add("Rollout", cmp.Or(prefixed("add-on ", d.Addon), "by "+string(d.Rollout)), "organization id "+d.OrgID, "environment "+d.Env)
	}
	add("Version", d.Version+prefixed(", channel ", d.Channel))
	if !d.EndOfLife.IsZero() {
		add("End of life", d.EndOfLife.Format(time.DateOnly))
	}
	var pools []string
	for _, pool := range d.NodePools {
		pools = append(pools, pool.ID+" on "+cmp.Or(pool.Version, "an unknown version"))
	}
	if d.Rollout == plan.Fleet && !d.Hosted {
		add("Pools", pools...)
	} else {
		add("Node pools", pools...)
	}
	add("Workloads", p.Workloads...)
	if p.Schedule != "" {
		add("Schedule", p.Schedule+" ("+p.Timezone+")")
	}
	if d.Status != plan.Invalid && d.Status != plan.Absent {
		add("Soak", term.Count(p.SoakDays, "cluster-day")+prefixed(", counting also ", strings.Join(p.InheritsFrom, ", ")))
	}
	add("Sector", d.Sector+prefixed(", after ", strings.Join(p.SectorDependsOn, ", "))+prefixed("; at a time: ", p.SectorLimit))
	add("Mutexes", p.Mutexes...)
	add("Cluster blocks", p.BlockedVersions...)
	if d.Rollout == plan.Fleet {
		add("Fleet blocks", p.OrgBlockedVersions...)
	} else {
		add("Org blocks", p.OrgBlockedVersions...)
	}
	add("Approved gates", p.GateApprovals...)
	add("Rules", p.Rules...)
	for _, o := range d.Orders {
		add("Order "+o.ID, effect(o)+", by "+o.By+": "+o.Reason)
	}
	if d.Route != nil {
		add("Route to "+d.Target, d.Route.describe())
	}
	for _, r := range d.GainedRisks {
		add("Gained risk", describeRisk(r))
	}
	add("Health", prefixed("earns no soak: ", strings.Join(d.HealthErrors, ", ")))
	for _, a := range d.Actions {
		add("Planned", a.describe())
	}
	return facts
}

func holdTable(holds []Hold, now time.Time) *term.Table {
	table := &term.Table{Indent: "  "}
	for _, h := range holds {
		table.Add(term.Cell{Text: string(h.Reason), Color: term.Yellow}, term.Cell{Text: h.Message})
		for _, line := range h.Notes(now) {
			table.Add(term.Cell{}, term.Cell{Text: line})
		}
	}
	return table
}

// Notes say who is behind a hold, when it clears and what to do, as far as that is known.
func (h Hold) Notes(now time.Time) []string {
	var risks []string
	for _, r := range h.Risks {
		risks = append(risks, describeRisk(r))
	}
	return slices.DeleteFunc(append(risks, h.cause(), h.clearing(now), prefixed("what to do: ", h.Advice)), func(line string) bool { return line == "" })
}

// cause says who is behind a hold, where its message does not.
func (h Hold) cause() string {
	clusters := strings.Join(h.Clusters, ", ")
	if more := h.ClusterCount - len(h.Clusters); more > 0 {
		clusters += fmt.Sprintf(" and %d more", more)
	}
	switch {
	case h.Reason == plan.HoldSoaking:
		return prefixed("soaking on: ", clusters)
	case h.Reason == plan.HoldBusy && h.Own:
		return bookedWord(h.traits) + " by: drover"
	case h.Reason == plan.HoldBusy:
		return bookedWord(h.traits) + " by: someone else, as far as this state knows"
	case h.ClusterCount > maxNamed:
		return "clusters: " + clusters
	default:
		return ""
	}
}

func (h Hold) clearing(now time.Time) string {
	if h.Until.IsZero() {
		return ""
	}
	when := plan.When(h.Until) + " (in " + term.Span(h.Until.Sub(now)) + ")"
	switch {
	case h.clears == plan.AboutUntil:
		return "clears: about " + when + " at the present pace"
	case h.Reason == plan.HoldSchedule && h.traits.StartsWhenWritten():
		return "clears: at " + when
	case h.Reason == plan.HoldSchedule:
		return "clears: shortly before " + when
	default:
		return "clears: by " + when
	}
}
