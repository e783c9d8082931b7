package report

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"strings"

	"drover/internal/lib/term"
	"drover/internal/upgrade"
)

// Coverage counts the clusters of OCM that drover does not steer alone. One cluster may count in two figures.
type Coverage struct {
	NoPolicy  int `json:"noPolicy"`
	Automatic int `json:"automatic"`
	// Unknown counts the clusters that may have automatic upgrades on, and Incomplete names the organizations that are not counted.
	Unknown    int      `json:"unknown"`
	Incomplete []string `json:"incomplete"`
}

// Uncovered is one of those clusters.
type Uncovered struct {
	Org       string `json:"org"`
	OrgID     string `json:"orgId"`
	Env       string `json:"env"`
	Cluster   string `json:"cluster"`
	ClusterID string `json:"clusterId"`
	Version   string `json:"version"`
	NoPolicy  bool   `json:"noPolicy"`
	Automatic bool   `json:"automatic"`
	// Unknown says why it is not known whether its automatic upgrades are on.
	Unknown string `json:"unknown,omitempty"`
}

func uncovered(result *upgrade.Result) iter.Seq[Uncovered] {
	return func(yield func(Uncovered) bool) {
		for _, o := range result.Orgs {
			for _, c := range o.Uncovered {
				if !yield(Uncovered{
					Org: o.Org.Name, OrgID: o.Org.ID, Env: o.Org.Env.Name, Cluster: c.Name, ClusterID: c.ID, Version: c.Version,
					NoPolicy: c.NoPolicy, Automatic: c.Automatic, Unknown: c.Failure,
				}) {
					return
				}
			}
		}
	}
}

func coverageOf(result *upgrade.Result) Coverage {
	total := Coverage{Incomplete: []string{}}
	for c := range uncovered(result) {
		if c.NoPolicy {
			total.NoPolicy++
		}
		if c.Automatic {
			total.Automatic++
		}
		if c.Unknown != "" {
			total.Unknown++
		}
	}
	for _, o := range result.Orgs {
		if o.Unsurveyed || !o.Org.IsFleet && len(o.Rollouts) == 0 && o.Problems.Failed() {
			total.Incomplete = append(total.Incomplete, o.Org.Name)
		}
	}
	return total
}

// sentence is empty where every cluster is covered.
func (c Coverage) sentence(listed bool) string {
	var parts []string
	add := func(n int, what string) {
		if n > 0 {
			parts = append(parts, term.Count(n, "cluster")+" "+what)
		}
	}
	add(c.NoPolicy, "with no policy")
	add(c.Automatic, "with OCM's automatic upgrades on")
	add(c.Unknown, "whose upgrades could not be read")
	if len(parts) == 0 {
		return ""
	}
	hint := " (--all lists them)"
	if listed {
		hint = ""
	}
	return "Not covered: " + strings.Join(parts, ", ") + hint + "."
}

func writeUncovered(w io.Writer, style term.Style, result *upgrade.Result) {
	table, rows := term.NewTable("ORG", "CLUSTER", "VERSION", "NOT COVERED"), 0
	for c := range uncovered(result) {
		var why []string
		if c.NoPolicy {
			why = append(why, "it has no policy")
		}
		if c.Automatic {
			why = append(why, "OCM's automatic upgrades are on")
		}
		if c.Unknown != "" {
			why = append(why, "could not be read: "+c.Unknown)
		}
		rows++
		table.Add(term.Cell{Text: c.Org}, term.Cell{Text: c.Cluster}, term.Cell{Text: cmp.Or(c.Version, "-")}, term.Cell{Text: strings.Join(why, "; ")})
	}
	if rows > 0 {
		fmt.Fprintln(w)
		table.Write(w, style)
	}
}
