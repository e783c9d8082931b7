package web

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"drover/internal/app/identity"
	"drover/internal/app/ordering"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/brake"
)

const (
	formPath = "/orders/new"
	// liftKind stands beside the kinds of order in a form.
	liftKind = "lift"
)

// formKind is how the form presents one kind of order.
type formKind struct{ Verb, Help string }

var formKinds = map[string]formKind{
	string(brake.OrderApprove): {"Approve", "An approval lets these clusters take a release, once nothing else holds it. A minor, such as 4.17, stands for all its releases."},
	string(brake.OrderHalt):    {"Halt", "A halt stops one version until it is resumed, and withdraws its bookings. Upgrades that have started go on."},
	string(brake.OrderResume):  {"Resume", "A resume ends the halt of a version, and has its failed checks asked again."},
	string(brake.OrderFreeze):  {"Freeze", "A freeze stops all upgrades of these clusters, and withdraws their bookings. Upgrades that have started go on."},
	string(brake.OrderSkip):    {"Skip", "A skipped cluster gets no upgrade, and holds no later sector."},
	string(brake.OrderAccept):  {"Accept", "This takes the cluster that the entry now leads to in place of the one that it led to before."},
	liftKind:                   {"Lift", "Lifting takes an order back, and withdraws the bookings that needed it."},
}

// orderForm is what a person has typed. The selectors are names with commas between them.
type orderForm struct {
	formKind
	Kind                           brake.OrderKind
	ID, Version, Addon             string
	Org, Sector, Workload, Cluster string
	Until, Reason                  string
	MinorOnly                      bool
	// Key comes with a preview, and makes its confirmation count once.
	Key string
}

func readForm(values url.Values) (form orderForm, known bool) {
	text := func(name string) string { return strings.TrimSpace(values.Get(name)) }
	list := func(name string) string { return strings.TrimSpace(strings.Join(values[name], ",")) }
	kind, known := formKinds[text("kind")]
	return orderForm{
		formKind: kind, Kind: brake.OrderKind(text("kind")), ID: text("id"), Version: text("version"), Addon: text("addon"),
		Org: list("org"), Sector: list("sector"), Workload: list("workload"), Cluster: list("cluster"),
		Until: text("until"), Reason: text("reason"), MinorOnly: text("minorOnly") != "", Key: text("key"),
	}, known
}

// Lifts reports whether the form takes an order back.
func (f orderForm) Lifts() bool { return f.Kind == liftKind }

// names keeps a blank between commas for the desk to refuse: to drop it could widen the order to the whole fleet.
func names(list string) (all []string) {
	if list == "" {
		return nil
	}
	for name := range strings.SplitSeq(list, ",") {
		all = append(all, strings.TrimSpace(name))
	}
	return all
}

// Scope is the selectors.
func (f orderForm) Scope() brake.Selector {
	return brake.Selector{Orgs: names(f.Org), Sectors: names(f.Sector), Workloads: names(f.Workload), Clusters: names(f.Cluster)}
}

// narrowFor fills the empty selectors from the first grant that then permits the order.
func (f *orderForm) narrowFor(person identity.Person) {
	permitted := func(form orderForm) bool { return person.May(brake.Order{Kind: form.Kind, Match: form.Scope()}) == nil }
	fill := func(field *string, granted []string) {
		if *field == "" {
			*field = strings.Join(granted, ",")
		}
	}
	for _, g := range person.Grants {
		if permitted(*f) || !slices.Contains(g.Roles, identity.RoleFor(f.Kind)) {
			continue
		}
		narrow := *f
		fill(&narrow.Org, g.Match.Orgs)
		fill(&narrow.Sector, g.Match.Sectors)
		fill(&narrow.Workload, g.Match.Workloads)
		fill(&narrow.Cluster, g.Match.Clusters)
		if permitted(narrow) {
			*f = narrow
		}
	}
}

// check finds the slips for which the desk would name a flag.
func (f orderForm) check() error {
	switch {
	case f.Reason == "":
		return errors.New("give a reason")
	case len(f.Reason) > ordering.MaxReason:
		return fmt.Errorf("the reason has more than %d bytes", ordering.MaxReason)
	case f.Kind.HasVersion() && f.Version == "":
		return errors.New("give a version")
	case f.Kind == brake.OrderSkip && f.Until == "":
		return errors.New("say until when, since a skip must end")
	case (f.Kind == brake.OrderSkip || f.Kind == brake.OrderAccept) && f.Cluster == "":
		return errors.New("name a cluster")
	}
	return nil
}

// end is zero for an order that lasts until it is lifted.
func (f orderForm) end(now time.Time) (time.Time, error) {
	if f.Until == "" {
		return time.Time{}, nil
	}
	end, err := yaml11.ParseTime(strings.TrimSuffix(f.Until, " UTC"), time.UTC)
	if away, notSpan := yaml11.ParseDuration(f.Until); notSpan == nil {
		end, err = now.Add(away), nil
	}
	switch {
	case err != nil:
		return end, fmt.Errorf("the end %q is neither a duration such as 12h or 3d, nor a time such as 2027-01-04 09:00", f.Until)
	case !end.After(now):
		return end, fmt.Errorf("the end %q has passed", f.Until)
	}
	return end.UTC().Truncate(time.Second), nil
}
