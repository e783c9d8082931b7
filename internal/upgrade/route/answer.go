package route

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/lib/version"
)

// Answer is the way from one release to a goal, and also its JSON.
type Answer struct {
	From      string `json:"from"`
	To        string `json:"to"`
	Reachable bool   `json:"reachable"`
	Hops      []Hop  `json:"hops"`
	// Why says what is in the way, and WithRisks is the route that accepting further risks would open.
	Why       string `json:"why,omitempty"`
	WithRisks []Hop  `json:"withRisks,omitempty"`
	// Channels are those whose graphs were searched.
	Channels []string     `json:"channels,omitempty"`
	Problems problem.List `json:"problems"`

	accepted []string
}

// Hop is one update of a route.
type Hop struct {
	From    string `json:"from"`
	Version string `json:"version"`
	// Risks are the names, sorted.
	Risks       []string `json:"risks"`
	RiskDetails []Risk   `json:"riskDetails,omitempty"`
}

// HopsOf returns a route as documents give it. It is never nil.
func HopsOf(route []Edge) []Hop {
	hops := make([]Hop, len(route))
	for i, e := range route {
		hops[i] = Hop{From: e.From.String(), Version: e.To.String(), Risks: e.RiskNames(), RiskDetails: e.Risks}
	}
	return hops
}

// Find answers how a release gets to a goal.
func (g *Graph) Find(from version.Version, terms Terms) Answer {
	a := Answer{From: from.String(), To: terms.Goal.String(), Problems: g.unknownRisks(terms.Accepted), accepted: terms.Accepted}
	route, found := g.Toward(terms).From(from)
	a.Hops, a.Reachable = HopsOf(route), found
	if found {
		return a
	}

	terms.AnyRisk = true
	risky, opens := g.Toward(terms).From(from)
	switch {
	case opens:
		a.Why, a.WithRisks = "every route has a known risk that is not accepted", HopsOf(risky)
	case terms.Goal.Place(from) > 0:
		a.Why = fmt.Sprintf("%s is beyond %s already, and no update goes back", from, terms.Goal)
	case !g.Has(from):
		a.Why = "the graph has no release " + a.From
	case !slices.ContainsFunc(g.releases, func(v version.Version) bool { return terms.Goal.Place(v) == 0 }):
		a.Why = "the graph has no release " + a.To
	default:
		a.Why = "no edges lead there, whatever risks are accepted"
	}
	return a
}

// unknownRisks warns of accepted names that no edge bears, since they may be misspelt.
func (g *Graph) unknownRisks(accepted []string) problem.List {
	warnings := problem.List{}
	if len(accepted) == 0 {
		return warnings
	}
	known := g.RiskNames()
	for _, name := range accepted {
		if !slices.Contains(known, name) {
			warnings = append(warnings, problem.Warn(problem.Pos{}, "", "no edge has a risk %q%s", name, problem.Hint(name, known)))
		}
	}
	return warnings
}

// Write prints the answer first, and then each hop with its risks.
func (a Answer) Write(w io.Writer, style term.Style) {
	switch {
	case a.Reachable && len(a.Hops) == 0:
		fmt.Fprintln(w, style.Paint(term.Bold, a.From+" is there already."))
	case a.Reachable:
		fmt.Fprintf(w, "%s\n\n", style.Paint(term.Bold, fmt.Sprintf("%s reaches %s in %s.", a.From, a.To, term.Count(len(a.Hops), "hop"))))
		a.writeHops(w, style, a.Hops)
	default:
		fmt.Fprintln(w, style.Paint(term.Bold, fmt.Sprintf("No route leads from %s to %s: %s.", a.From, a.To, a.Why)))
	}
	if len(a.WithRisks) > 0 {
		fmt.Fprintf(w, "\nWith %s:\n\n", term.Safe("--accept-risk "+strings.Join(a.furtherRisks(), ",")))
		a.writeHops(w, style, a.WithRisks)
	}
	if len(a.Channels) > 0 {
		fmt.Fprintf(w, "\n%s\n", style.Paint(term.Dim, "Channels searched: "+strings.Join(a.Channels, ", ")))
	}
}

func (a Answer) furtherRisks() (names []string) {
	for _, h := range a.WithRisks {
		names = append(names, h.Risks...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return slices.Contains(a.accepted, name) })
}

func (a Answer) writeHops(w io.Writer, style term.Style, hops []Hop) {
	table := term.Table{Indent: "  "}
	for _, h := range hops {
		hop := term.Cell{Text: h.From + " -> " + h.Version}
		if len(h.Risks) == 0 {
			table.Add(hop, term.Cell{Text: "recommended", Color: term.Green})
		}
		for _, r := range h.RiskDetails {
			name := term.Cell{Text: "risk " + r.Name, Color: term.Yellow}
			if slices.Contains(a.accepted, r.Name) {
				name.Text += " (accepted)"
			}
			table.Add(hop, name)
			hop = term.Cell{}
			for _, line := range []string{strings.Join(strings.Fields(r.Message), " "), r.URL} {
				if line != "" {
					table.Add(hop, term.Cell{Text: line, Color: term.Dim})
				}
			}
		}
	}
	table.Write(w, style)
}
