package report

import (
	"fmt"
	"io"
	"strings"

	"drover/internal/lib/term"
	"drover/internal/upgrade/plan"
)

// maxNamed is how many names a line of text gives before it counts the rest.
const maxNamed = 3

// String says what the action does and, of a withdrawal, why.
func (a Action) String() string { return a.describe() + prefixed(": ", a.Why) }

// describe says what the action does, without its cluster.
func (a Action) describe() string {
	move := a.From + " -> " + a.Version
	if !a.At.IsZero() {
		move += " at " + plan.When(a.At)
	}
	switch a.Kind {
	case plan.UpgradeControlPlane:
		return "upgrade control plane " + move
	case plan.UpgradeNodePool:
		return "upgrade node pool " + a.NodePool + " " + move
	case plan.UpgradeAddon:
		return "upgrade add-on " + move
	case plan.CancelUpgrade:
		verb := "cancel"
		if a.Cause != "" {
			verb = "withdraw"
		}
		return verb + " the upgrade" + prefixed(" of node pool ", a.NodePool) + prefixed(" to ", a.Version)
	case plan.AgreeGate:
		return "agree to gate " + a.Gate + prefixed(" for ", a.NeededFor)
	case plan.SwitchChannel:
		return "switch to channel " + a.Channel
	case plan.StartRoleJob:
		return "upgrade its AWS roles for " + a.Version + "; the booking follows"
	default:
		return "upgrade " + move
	}
}

// Label names a cluster as explain takes it, with the add-on that is meant.
func (p Place) Label() string {
	if p.Addon != "" {
		return p.Org + "/" + p.Cluster + " (" + p.Addon + ")"
	}
	return p.Org + "/" + p.Cluster
}

func statusCell(s plan.Status) term.Cell {
	cell := term.Cell{Text: string(s)}
	switch s {
	case plan.Booking:
		cell.Color = term.Green
	case plan.Scheduled, plan.Upgrading:
		cell.Color = term.Cyan
	case plan.Waiting:
		cell.Color = term.Yellow
	case plan.Stuck, plan.Failed, plan.Invalid, plan.NotReady, plan.Unknown:
		cell.Color = term.Red
	}
	return cell
}

// writeTotal ends a view. A pass with gaps says so last, where it is read.
func writeTotal(w io.Writer, style term.Style, lead string, s Summary) {
	if s.nothingPlanned() {
		fmt.Fprintln(w, style.Paint(term.Red, "Incomplete: no cluster could be planned"+prefixed(" in ", some(s.Incomplete, len(s.Incomplete)))+"."))
		return
	}
	fmt.Fprintln(w, style.Paint(term.Bold, lead+s.fleet()))
	if gaps := s.gaps(); gaps != "" {
		fmt.Fprintln(w, style.Paint(term.Red, gaps))
	}
}

func (s Summary) nothingPlanned() bool { return s.Clusters+s.Addons == 0 && s.Errors > 0 }

// gaps says what went wrong with the pass, or nothing.
func (s Summary) gaps() string {
	switch {
	case len(s.Incomplete) > 0:
		return "Incomplete: some or all of " + some(s.Incomplete, len(s.Incomplete)) + " could not be planned."
	case s.Errors > 0:
		return "The run failed, with " + term.Count(s.Errors, "error") + "."
	}
	return ""
}

func (s Summary) fleet() string {
	switch {
	case s.Organizations == 0:
		return "No organization or fleet is in scope."
	case s.Clusters+s.Addons == 0:
		return "No cluster in " + s.owners() + " has an upgrade policy."
	}
	return strings.TrimSpace(tally(s.Clusters, "cluster", s.Statuses) + " " + tally(s.Addons, "add-on", s.AddonStatuses))
}

func (s Summary) owners() string {
	orgs, fleets := term.Count(s.Organizations-s.fleets, "organization"), term.Count(s.fleets, "fleet")
	switch s.fleets {
	case 0:
		return orgs
	case s.Organizations:
		return fleets
	}
	return orgs + " and " + fleets
}

// tally is a sentence of totals, or nothing for none.
func tally(total int, noun string, statuses map[plan.Status]int) string {
	if total == 0 {
		return ""
	}
	var parts []string
	for _, status := range Statuses() {
		if n := statuses[status]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, strings.ReplaceAll(string(status), "-", " ")))
		}
	}
	return term.Count(total, noun) + ": " + strings.Join(parts, ", ") + "."
}

// some names the first few of a total.
func some(names []string, total int) string {
	names = names[:min(len(names), maxNamed)]
	if total > len(names) {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), total-len(names))
	}
	return strings.Join(names, ", ")
}

// prefixed returns nothing for an empty value.
func prefixed(prefix, value string) string {
	if value == "" {
		return ""
	}
	return prefix + value
}
