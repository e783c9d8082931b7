// Package deadline has the verdicts on targets that have a date. The forecast gives them, and they never lift a brake.
package deadline

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/term"
	"drover/internal/lib/timetext"
	"drover/internal/upgrade/plan"
)

// Verdict says whether a target is reached by its date.
type Verdict string

// The verdicts.
const (
	OnTrack Verdict = "on-track"
	// Unknown is for a cluster that could not be read, a target that is out of sight, or an end of life without a date.
	Unknown     Verdict = "unknown"
	Late        Verdict = "late"
	Unreachable Verdict = "unreachable"
)

// Verdicts returns them all, from the best to the worst.
func Verdicts() []Verdict { return []Verdict{OnTrack, Unknown, Late, Unreachable} }

// Missed reports whether the date is known not to be met.
func (v Verdict) Missed() bool { return v == Late || v == Unreachable }

// Outlook is the verdict on one cluster.
type Outlook struct {
	Verdict Verdict `json:"verdict"`
	Target  string  `json:"target"`
	// By is zero where the date is an end of life that nobody has given.
	By time.Time `json:"by,omitzero"`
	// Arrives is zero for a cluster that is there already, or has no date.
	Arrives time.Time `json:"arrives,omitzero"`
	// SlackDays is from its arrival to the deadline, and negative if it is late.
	SlackDays *float64 `json:"slackDays,omitempty"`
	// Cause says why it has no date.
	Cause string `json:"cause,omitempty"`
}

// Worse reports whether an outlook is further from its date than another.
func (o Outlook) Worse(other Outlook) bool {
	if o.Verdict != other.Verdict {
		return slices.Index(Verdicts(), o.Verdict) > slices.Index(Verdicts(), other.Verdict)
	}
	if o.SlackDays == nil || other.SlackDays == nil {
		return o.Verdict == Late && other.SlackDays != nil || o.Verdict == OnTrack && o.SlackDays != nil
	}
	return *o.SlackDays < *other.SlackDays
}

// Brief is the verdict in a few words.
func (o Outlook) Brief() string {
	switch {
	case o.Arrives.IsZero():
		return string(o.Verdict)
	case o.Verdict == Late:
		return "late by " + term.Span(o.Arrives.Sub(o.By))
	}
	return fmt.Sprintf("%s, %s to spare", o.Verdict, term.Span(o.By.Sub(o.Arrives)))
}

func (o Outlook) String() string {
	text := o.Target
	if !o.By.IsZero() {
		text += " by " + timetext.When(o.By)
	}
	text += ": " + o.Brief()
	if !o.Arrives.IsZero() {
		text += ", arriving " + timetext.When(o.Arrives)
	}
	if o.Cause != "" {
		text += ": " + o.Cause
	}
	return text
}

// Fleet is the verdict on all clusters that have a deadline. Its Outlook is that of the one that is worst off.
type Fleet struct {
	Outlook
	Cluster string          `json:"cluster"`
	Counts  map[Verdict]int `json:"counts"`
	// Changes has the smallest single change that meets the date, for each set of rollouts that misses it and that one change can help.
	Changes []Change `json:"changes,omitempty"`
	// Advised is set where changes were tried, and Unhelped names the organizations that none helps.
	Advised  bool     `json:"advised,omitempty"`
	Unhelped []string `json:"unhelped,omitempty"`

	// Members has each cluster's own verdict.
	Members map[*plan.Member]*Outlook `json:"-"`
}

// Of returns a cluster's verdict, or nil. The fleet's may be nil too.
func (f *Fleet) Of(m *plan.Member) *Outlook {
	if f == nil {
		return nil
	}
	return f.Members[m]
}

// Add counts in a cluster's verdict.
func (f *Fleet) Add(m *plan.Member, o *Outlook) {
	if f.Members == nil {
		f.Members, f.Counts = map[*plan.Member]*Outlook{}, map[Verdict]int{}
	}
	if len(f.Members) == 0 || o.Worse(f.Outlook) {
		f.Outlook, f.Cluster = *o, m.Name
	}
	f.Members[m] = o
	f.Counts[o.Verdict]++
}

// Headline is the verdict in one sentence.
func (f *Fleet) Headline() string {
	var counts []string
	for _, v := range slices.Backward(Verdicts()) {
		if f.Counts[v] > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", f.Counts[v], v))
		}
	}
	text := "Deadline for " + f.String()
	if f.Verdict != OnTrack && f.Cluster != "" {
		text += " (" + f.Cluster + ")"
	}
	if len(counts) == 0 {
		return text + "."
	}
	return text + ". Clusters: " + strings.Join(counts, ", ") + "."
}

// Advice says what would meet a date that is missed.
func (f *Fleet) Advice() (lines []string) {
	for _, c := range f.Changes {
		lines = append(lines, "To meet it, "+c.Message+". The last cluster then arrives "+timetext.When(c.Arrives)+".")
	}
	if len(f.Unhelped) > 0 {
		lines = append(lines, "No single change of soak, schedule, limit or accepted risks meets it for "+strings.Join(f.Unhelped, ", ")+".")
	}
	if f.Verdict.Missed() && !f.Advised {
		lines = append(lines, "`drover upgrades forecast` names the smallest change that meets it.")
	}
	return lines
}

// Write prints the verdict with its advice, if there is a deadline.
func (f *Fleet) Write(w io.Writer, style term.Style) {
	if f == nil {
		return
	}
	fmt.Fprintln(w, style.Paint(f.Verdict.Color(), term.Safe(f.Headline())))
	for _, line := range f.Advice() {
		fmt.Fprintln(w, "  "+term.Safe(line))
	}
	fmt.Fprintln(w)
}

// Color is how a terminal shows the verdict.
func (v Verdict) Color() term.Color {
	switch {
	case v.Missed():
		return term.Red
	case v == Unknown:
		return term.Yellow
	}
	return term.Green
}

// ChangeKind is the setting that a change is to.
type ChangeKind string

// The kinds of change.
const (
	SoakDays   ChangeKind = "soakDays"
	MinAge     ChangeKind = "minAge"
	Schedule   ChangeKind = "schedule"
	Limit      ChangeKind = "limit"
	AcceptRisk ChangeKind = "acceptRisks"
)

// Change is one edit of the policies of a rollout.
type Change struct {
	Kind  ChangeKind `json:"kind"`
	Org   string     `json:"org"`
	OrgID string     `json:"orgId"`
	// Sector is empty where the clusters are not those of one sector.
	Sector string `json:"sector,omitempty"`
	// Clusters are those whose setting changes.
	Clusters []string `json:"clusters"`
	From     string   `json:"from,omitempty"`
	To       string   `json:"to"`
	Message  string   `json:"message"`
	// Arrives is when the last cluster then reaches its target.
	Arrives time.Time `json:"arrives"`
}
