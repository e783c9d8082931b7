package ordering

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"drover/internal/lib/term"
	"drover/internal/lib/timetext"
	"drover/internal/lib/version"
	"drover/internal/policy/brake"
	"drover/internal/upgrade"
	"drover/internal/upgrade/forecast"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/report"
)

// Outlook is how far the forecast takes a version in the fast lane before its order ends.
type Outlook struct {
	Version string `json:"version"`
	// Clusters counts those that the version could be meant for, and Reached those that have it or get it.
	Clusters int `json:"clusters"`
	Reached  int `json:"reached"`
	// Done is when the last of those has it; zero if none has to move.
	Done    time.Time `json:"done,omitzero"`
	LeftOut []LeftOut `json:"leftOut"`
	// Unapproved counts the clusters among Reached that still lack an approval.
	Unapproved  int      `json:"unapproved"`
	Assumptions []string `json:"assumptions"`
	// Incomplete names the organizations that could not be read or planned in full.
	Incomplete []string `json:"incomplete"`

	at time.Time
	// checked is set where a check could still hold a cluster among Reached.
	checked bool
}

// LeftOut is a cluster that does not get the version while the order lasts.
type LeftOut struct {
	report.Place
	Why string `json:"why"`
	// Arrives is when it gets there after all, if within the forecast's horizon.
	Arrives time.Time `json:"arrives,omitzero"`
}

// lastLook is how long before an order's end the causes are taken. Any later, a booking would start too late for the order, which hides them.
const lastLook = 15 * time.Minute

// newOutlook takes the dates from a whole forecast, and the causes from one that stops while the order still holds.
func newOutlook(ctx context.Context, order brake.Order, pass *upgrade.Result, options forecast.Options) (*Outlook, error) {
	f, err := forecast.Run(ctx, pass, options)
	if err != nil {
		return nil, err
	}
	options.Stop = order.Until.Add(-lastLook)
	stopped, err := forecast.Run(ctx, pass, options)
	if err != nil {
		return nil, err
	}
	atEnd := map[report.Place]forecast.Cluster{}
	for _, c := range slices.Concat(stopped.Clusters, stopped.Addons) {
		atEnd[c.Place] = c
	}

	o := &Outlook{Version: order.Version.String(), LeftOut: []LeftOut{}, Assumptions: f.Assumptions, Incomplete: f.Incomplete, at: f.At}
	rows := report.Rows(pass)
	standings, streams := map[report.Place]plan.Standing{}, map[plan.Stream]bool{}
	for _, row := range rows {
		standings[row.Place] = row.Standing
	}
	for _, c := range slices.Concat(f.Clusters, f.Addons) {
		if c.Addon != order.Addon {
			continue
		}
		o.Clusters++
		streams[c.Stream] = true
		arrival, arrives := c.Arrival(order.Version)
		standing := standings[c.Place]
		if !arrives || order.Expired(arrival.At) {
			o.LeftOut = append(o.LeftOut, LeftOut{Place: c.Place, Why: whyLeftOut(order, c, atEnd[c.Place], standing), Arrives: arrival.Done})
			continue
		}
		o.Reached++
		if arrival.Done.After(o.Done) {
			o.Done = arrival.Done
		}
		if !arrival.Done.IsZero() && standing.Member != nil && len(standing.Member.Terms.Checks) > 0 {
			o.checked = true
		}
		if lacksApproval(standing, order.Version) {
			o.Unapproved++
		}
	}
	o.addSleepers(order, rows, streams)
	return o, nil
}

func lacksApproval(s plan.Standing, v version.Version) bool {
	return slices.ContainsFunc(s.Holds, func(h plan.Hold) bool { return h.Reason == plan.HoldApproval && h.Version.Equal(v) })
}

func whyLeftOut(order brake.Order, whole, atEnd forecast.Cluster, s plan.Standing) string {
	if s.Member != nil && !slices.ContainsFunc(s.Member.Terms.Orders, func(b brake.Binding) bool { return b.ID == order.ID }) {
		return "the order does not cover it"
	}
	if whole.NeverReason == forecast.HoldNoRoute {
		return *whole.Never
	}
	return cmp.Or(atEnd.Held(order.Version), "the order ends while it is on its way")
}

// addSleepers adds the clusters that take no part in a rollout, and so in no forecast.
func (o *Outlook) addSleepers(order brake.Order, rows []*report.Row, streams map[plan.Stream]bool) {
	for _, row := range rows {
		m := row.Standing.Member
		if m.Asleep != "" && row.Addon == order.Addon && streams[row.Stream] && m.Version.Less(order.Version) {
			o.Clusters++
			o.LeftOut = append(o.LeftOut, LeftOut{Place: row.Place, Why: row.Reason})
		}
	}
}

func (o *Outlook) write(w io.Writer, style term.Style) {
	headline := fmt.Sprintf("On %s or later: %d of %s", o.Version, o.Reached, term.Count(o.Clusters, "cluster"))
	if !o.Done.IsZero() {
		headline += fmt.Sprintf(" by %s, in %s", timetext.When(o.Done), term.Span(o.Done.Sub(o.at)))
	}
	fmt.Fprintln(w, style.Paint(term.Bold, headline+", by the forecast."))
	if o.Unapproved > 0 {
		fmt.Fprintf(w, "That assumes approval at once, which is still to be given for %s.\n", term.Count(o.Unapproved, "cluster"))
	}
	if o.checked {
		fmt.Fprintln(w, "The date assumes that checks pass.")
	}
	for _, org := range o.Incomplete {
		fmt.Fprintln(w, style.Paint(term.Red, "Incomplete: some or all of "+org+" could not be planned."))
	}
	if len(o.LeftOut) == 0 {
		return
	}
	fmt.Fprintln(w, "Left out:")
	table := term.Table{Indent: "  "}
	for _, c := range o.LeftOut[:min(len(o.LeftOut), mostShown)] {
		why := c.Why
		if !c.Arrives.IsZero() {
			why += "; it gets there " + timetext.When(c.Arrives)
		}
		table.Add(term.Cell{Text: c.Label()}, term.Cell{Text: why})
	}
	table.Write(w, style)
	if more := len(o.LeftOut) - mostShown; more > 0 {
		fmt.Fprintf(w, "  %d more are listed with -o json.\n", more)
	}
}
