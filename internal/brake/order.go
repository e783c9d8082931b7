package brake

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"drover/internal/version"
)

// OrderKind is what an order does.
type OrderKind string

// The kinds of order.
const (
	OrderFreeze   OrderKind = "freeze"
	OrderHalt     OrderKind = "halt"
	OrderResume   OrderKind = "resume"
	OrderExpedite OrderKind = "expedite"
)

// Order is a person's word, kept in the state.
type Order struct {
	ID    string    `json:"id"`
	Kind  OrderKind `json:"kind"`
	Match Selector  `json:"match"`
	// Version is an add-on's where Addon is set. A freeze has neither.
	Version version.Version `json:"version,omitzero"`
	Addon   string          `json:"addon,omitempty"`
	// SoakSeconds is what an expedited version must still soak.
	SoakSeconds int64 `json:"soakSeconds,omitempty"`
	MinorOnly   bool  `json:"minorOnly,omitempty"`
	Covers      Jobs  `json:"covers,omitempty"`

	By     string    `json:"by"`
	Reason string    `json:"reason,omitempty"`
	At     time.Time `json:"at"`
	// Until is zero for an order that does not expire.
	Until time.Time `json:"until,omitzero"`
}

// Soak is what an expedited version must still soak.
func (o Order) Soak() time.Duration { return time.Duration(o.SoakSeconds) * time.Second }

// Expired reports whether the order's time is over.
func (o Order) Expired(now time.Time) bool { return !o.Until.IsZero() && !now.Before(o.Until) }

// Check says why the order cannot be followed.
func (o Order) Check() error {
	switch o.Kind {
	case OrderFreeze, OrderHalt, OrderResume, OrderExpedite:
	default:
		return fmt.Errorf("its kind %q is unknown", o.Kind)
	}
	switch {
	case o.Kind != OrderFreeze && o.Version.IsZero():
		return errors.New("it names no version")
	case o.Until.IsZero() && (o.Kind == OrderFreeze || o.Kind == OrderExpedite):
		return errors.New("it has no end")
	case o.SoakSeconds < 0:
		return errors.New("its soak is negative")
	}
	return o.Covers.Check(o.Match, o.MinorOnly)
}

// String says what the order does, and where.
func (o Order) String() string {
	text := string(o.Kind)
	switch {
	case o.MinorOnly:
		text += " minor upgrades"
	case o.Covers.Delivers():
		text += " " + strings.ReplaceAll(strings.Trim(fmt.Sprint(o.Covers), "[]"), " ", " and ")
	case o.Addon != "":
		text += " add-on " + o.Addon
	}
	if !o.Version.IsZero() {
		text += " " + o.Version.String()
	}
	if o.Kind == OrderExpedite {
		text += " to a soak of " + Span(o.Soak())
	}
	text += " for " + o.Match.String()
	if !o.Until.IsZero() {
		text += " until " + When(o.Until)
	}
	return text
}

// When writes a time as messages do.
func When(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// Span writes a duration as rules take it: 1h30m, 48h, 90d.
func Span(d time.Duration) string {
	if d > 48*time.Hour && d%(24*time.Hour) == 0 {
		return fmt.Sprintf("%dd", d/(24*time.Hour))
	}
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Freeze returns what a freeze order covers. It has no beginning: the order is
// in force once it is stored, whatever the clock of whoever gave it.
func (o Order) Freeze() Freeze {
	return Freeze{Until: o.Until, Reason: o.Reason, MinorOnly: o.MinorOnly, Jobs: o.Covers, Source: o.Source()}
}

// EndedBy returns the resume, among the orders given later, that ends a halt wherever it held; else nil.
func (o Order) EndedBy(later []Order) *Order {
	for i, resume := range later {
		if o.Kind == OrderHalt && resume.Kind == OrderResume && resume.Addon == o.Addon && resume.Version.Equal(o.Version) && resume.Match.Includes(o.Match) {
			return &later[i]
		}
	}
	return nil
}

// Source names the order as the cause of a hold.
func (o Order) Source() string { return "order " + o.ID }
