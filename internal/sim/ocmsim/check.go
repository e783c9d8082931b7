package ocmsim

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"drover/internal/lib/problem"
	"drover/internal/lib/version"
)

// checker collects the mistakes of a fleet.
type checker struct {
	problems problem.List
	pos      problem.Pos
	subject  string
	// names holds what has been declared, by kind.
	names map[string]map[string]bool
}

func newChecker() *checker { return &checker{names: map[string]map[string]bool{}} }

func (k *checker) about(pos problem.Pos, subject string) { k.pos, k.subject = pos, subject }

func (k *checker) need(ok bool, format string, args ...any) {
	if !ok {
		k.problems = append(k.problems, problem.New(k.pos, k.subject, format, args...))
	}
}

func (k *checker) succeed(err error) { k.need(err == nil, "%v", err) }

func (k *checker) declare(kind, name string) {
	if k.names[kind] == nil {
		k.names[kind] = map[string]bool{}
	}
	k.names[kind][name] = true
}

func (k *checker) unique(kind, name string) {
	k.need(!k.names[kind][name], "%s %q is used twice", kind, name)
	k.declare(kind, name)
}

func (k *checker) declared(kind, name string) {
	if !k.names[kind][name] {
		k.need(false, "there is no %s %q%s", kind, name, problem.Hint(name, slices.Sorted(maps.Keys(k.names[kind]))))
	}
}

func (k *checker) version(text string) {
	_, err := version.Parse(text)
	k.succeed(err)
}

func (k *checker) minor(text string) {
	_, ok := version.ParseMinor(text)
	k.need(ok, "%q is not a minor such as 4.17", text)
}

func (k *checker) channel(text string) {
	_, ok := parseChannel(text)
	k.need(ok, "%q is not a channel such as stable-4.17", text)
}

func (f Fleet) check() problem.List {
	k := newChecker()
	k.need(min(f.StartDelay, f.UpgradeDuration, f.TokenLifetime) >= 0, "a duration cannot be negative")
	for minor := range f.EndOfLife {
		k.minor(minor)
	}
	for _, r := range f.Releases {
		k.release(r)
	}
	k.graph(f)
	k.exposures(f)
	for _, g := range f.Gates {
		k.gate(g.withDefaults())
	}
	for _, a := range f.Addons {
		k.about(a.Pos, "add-on "+a.ID)
		k.need(a.ID != "" && a.Version != "", "it needs an id and a version")
	}
	for _, o := range f.Organizations {
		k.organization(o)
	}
	k.kubeClusters(f)
	for _, a := range f.Accounts {
		k.account(a)
	}
	for _, fl := range f.Failures {
		k.failure(fl)
	}
	return k.problems
}

func (k *checker) release(r Release) {
	k.about(r.Pos, "release")
	k.version(r.Version)
	for _, name := range r.Channels {
		k.channel(name)
	}
}

func (k *checker) gate(g Gate) {
	k.about(g.Pos, "gate "+g.ID)
	k.unique("gate", g.ID)
	k.minor(g.Minor)
	_, err := parseSearch(g.Condition, nil)
	k.need(err == nil, "condition: %v", err)
}

func (k *checker) organization(o Organization) {
	k.about(o.Pos, "organization")
	k.need(o.ID != "" || o.Name != "", "it needs an id or a name")
	k.unique("organization", o.withDefaults().ID)
	for _, c := range o.Clusters {
		k.cluster(c.withDefaults())
	}
}

func (k *checker) cluster(c Cluster) {
	k.about(c.Pos, "cluster "+c.Name)
	k.need(c.Name != "", "it needs a name")
	k.unique("cluster id", c.ID)
	k.unique("subscription id", c.SubscriptionID)
	k.unique("external id", c.ExternalID)
	k.declare("cluster", c.Name)
	k.declare("cluster", c.ID)
	k.version(c.Version)
	k.channel(c.Channel)
	k.need(c.Count == 0, "only a fleet file may have a count")
	k.need(c.UpgradeDuration >= 0, "a duration cannot be negative")
	k.need(c.Hosted || len(c.NodePools) == 0, "only a hosted cluster has node pools")
	for i, p := range c.NodePools {
		k.need(p.ID != "" && c.pool(p.ID) == &c.NodePools[i], "each node pool needs an id of its own")
		k.version(p.Version)
	}
	for i, a := range c.Addons {
		k.need(a.ID != "" && a.Version != "" && c.addon(a.ID) == &c.Addons[i], "each add-on needs a version and an id of its own")
	}
	for _, id := range c.Agreements {
		k.declared("gate", id)
	}
	for _, p := range c.Policies {
		k.succeed(p.check(&c))
	}
}

func (p Policy) check(c *Cluster) error {
	switch {
	case p.NodePool != "" && p.Addon != "":
		return errors.New("a policy is for a node pool or for an add-on, not both")
	case p.NodePool != "" && c.pool(p.NodePool) == nil:
		return fmt.Errorf("a policy names node pool %q, which the cluster does not have", p.NodePool)
	case p.Addon != "" && c.addon(p.Addon) == nil:
		return fmt.Errorf("a policy names add-on %q, which is not installed", p.Addon)
	case p.Plan && p.Addon == "":
		return errors.New("only an add-on has upgrade plans")
	case p.Addon != "", p.Automatic && p.Version == "":
		return nil
	}
	_, err := version.Parse(p.Version)
	return err
}

func (k *checker) account(a Account) {
	k.about(a.Pos, "account "+a.ClientID)
	k.need(a.ClientID != "", "it needs a client id")
	k.need(a.ClientSecret+a.RefreshToken+a.AccessToken != "", "it needs a client secret, a refresh token or an access token")
	if a.ClientSecret != "" {
		k.unique("client id", a.ClientID)
	}
	for _, id := range slices.Concat(a.Read, a.Write, []string{a.Organization}) {
		if id != "" && id != "*" {
			k.declared("organization", id)
		}
	}
}

func (k *checker) failure(f Failure) {
	k.about(f.Pos, "failure")
	kinds := []string{string(Fail), string(Vanish), string(Hang), string(Alert)}
	k.need(f.Kind == "" || slices.Contains(kinds, string(f.Kind)), "there is no kind %q%s", f.Kind, problem.Hint(string(f.Kind), kinds))
	k.need(f.After >= 0 && f.For >= 0 && f.Times >= 0, "after, for and times cannot be negative")
	if f.Version != "" && f.Addon == "" {
		k.version(f.Version)
	}
	if f.Cluster != "" {
		k.declared("cluster", f.Cluster)
	}
}
