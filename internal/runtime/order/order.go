// Package order is the form of a person's order, which the state, the journal and notifications all carry.
package order

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/timetext"
	"drover/internal/lib/version"
)

// Kind is what an order does.
type Kind string

// The kinds of order.
const (
	Freeze   Kind = "freeze"
	Halt     Kind = "halt"
	Resume   Kind = "resume"
	Expedite Kind = "expedite"
	// Accept takes the cluster that a fleet's entry leads to in place of the one that it led to before.
	Accept Kind = "accept"
	// Approve is one person's yes to a version, or to all releases of a minor.
	Approve Kind = "approve"
	// Skip leaves clusters alone: they get no upgrade, and hold no later sector.
	Skip Kind = "skip"
)

// HasVersion reports whether orders of this kind are about a version.
func (k Kind) HasVersion() bool { return k == Halt || k == Resume || k == Expedite || k == Approve }

// Expires reports whether whoever gives an order of this kind can set its end.
func (k Kind) Expires() bool { return k == Freeze || k == Expedite || k == Approve || k == Skip }

// Order is a person's word, kept in the state.
type Order struct {
	ID    string   `json:"id"`
	Kind  Kind     `json:"kind"`
	Match Selector `json:"match"`
	// Version is an add-on's where Addon is set. A freeze and a skip have neither.
	Version version.Version `json:"version,omitzero"`
	Addon   string          `json:"addon,omitempty"`
	// Minor, such as 4.17, stands in place of Version in an approval of all its releases.
	Minor string `json:"minor,omitempty"`
	// Now sets the schedule and the window aside for an expedited version, and ThroughFreezes the freezes.
	Now            bool `json:"now,omitempty"`
	ThroughFreezes bool `json:"throughFreezes,omitempty"`
	// SoakSeconds is what an expedited version must still soak.
	SoakSeconds int64 `json:"soakSeconds,omitempty"`
	MinorOnly   bool  `json:"minorOnly,omitempty"`
	Covers      Jobs  `json:"covers,omitempty"`
	// Accepted are the names of the clusters that an accept matches by id.
	Accepted []string `json:"accepted,omitempty"`

	By string `json:"by"`
	// Verified is set where the service has checked that name.
	Verified bool      `json:"verified,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	At       time.Time `json:"at"`
	// Until is zero for an order that does not expire.
	Until time.Time `json:"until,omitzero"`
}

// Soak is what an expedited version must still soak.
func (o Order) Soak() time.Duration { return time.Duration(o.SoakSeconds) * time.Second }

// Expired reports whether the order's time is over.
func (o Order) Expired(now time.Time) bool { return !o.Until.IsZero() && !now.Before(o.Until) }

// Release is the version or the minor that the order is about, or "".
func (o Order) Release() string { return cmp.Or(o.Minor, o.Version.String()) }

// Names reports whether the order is about a version.
func (o Order) Names(v version.Version) bool {
	if o.Minor != "" {
		return o.Minor == v.Minor().String()
	}
	return o.Version.Equal(v)
}

// Picks reports whether the order covers a cluster. A cluster whose workloads are unknown may have any, but a skip
// lets later sectors go on without it, and so must not take it for one of theirs.
func (o Order) Picks(c Subject) bool {
	guesses := len(o.Match.Workloads) > 0 && len(c.Workloads) == 0
	return o.Match.Covers(c) && (o.Kind != Skip || !guesses)
}

// Check says why the order cannot be followed.
func (o Order) Check() error {
	_, isMinor := version.ParseMinor(o.Minor)
	switch {
	case !slices.Contains([]Kind{Freeze, Halt, Resume, Expedite, Accept, Approve, Skip}, o.Kind):
		return fmt.Errorf("its kind %q is unknown", o.Kind)
	case o.Minor != "" && (o.Kind != Approve || !isMinor):
		return fmt.Errorf("it cannot be about the minor %q", o.Minor)
	case o.Release() == "" && o.Kind.HasVersion():
		return errors.New("it names no version")
	case o.Until.IsZero() && (o.Kind == Expedite || o.Kind == Skip):
		return errors.New("it has no end")
	case o.Kind == Skip && len(o.Match.Clusters) == 0:
		return errors.New("it names no cluster")
	case o.Kind == Approve && strings.TrimSpace(o.By) == "":
		return errors.New("it does not say who approves")
	case o.SoakSeconds < 0:
		return errors.New("its soak is negative")
	}
	return o.Covers.Check(o.Match, o.MinorOnly)
}

// String says what the order does, and where.
func (o Order) String() string {
	switch n := len(o.Accepted); {
	case n == 1:
		return "accept " + o.Accepted[0] + " under the id " + strings.Join(o.Match.Clusters, "")
	case n > 1:
		return fmt.Sprintf("accept %s and %d more under their present ids", o.Accepted[0], n-1)
	}
	text := string(o.Kind)
	switch {
	case o.MinorOnly:
		text += " minor upgrades"
	case o.Covers.Delivers():
		text += " " + strings.ReplaceAll(strings.Trim(fmt.Sprint(o.Covers), "[]"), " ", " and ")
	case o.Addon != "":
		text += " add-on " + o.Addon
	}
	if o.Minor != "" {
		text += " every release of"
	}
	if o.Release() != "" {
		text += " " + o.Release()
	}
	if o.Kind == Expedite {
		text += " to a soak of " + timetext.Span(o.Soak())
	}
	if o.Now {
		text += ", outside the schedule"
	}
	if o.ThroughFreezes {
		text += ", through freezes"
	}
	if o.Now || o.ThroughFreezes {
		text += ","
	}
	if o.Kind != Skip {
		text += " for"
	}
	text += " " + o.Match.String()
	switch {
	case !o.Until.IsZero():
		text += " until " + timetext.When(o.Until)
	case o.Kind == Freeze:
		text += " until it is lifted"
	}
	return text
}

// EndedBy returns the resume, among the orders given later, that ends a halt wherever it held; else nil.
func (o Order) EndedBy(later []Order) *Order {
	for i, resume := range later {
		if o.Kind == Halt && resume.Kind == Resume && resume.Addon == o.Addon && resume.Version.Equal(o.Version) && resume.Match.Includes(o.Match) {
			return &later[i]
		}
	}
	return nil
}

// Source names the order as the cause of a hold.
func (o Order) Source() string { return "order " + o.ID }
