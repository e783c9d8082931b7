package policy

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"drover/internal/lib/problem"
	"drover/internal/policy/rollout"
)

// Selector picks the clusters that meet all of its terms.
type Selector []term

type term struct {
	key, value        string
	hasValue, negated bool
}

// shortKeys stand for the labels of a policy. Each matches any one item of its label.
var shortKeys = map[string]string{"sector": rollout.LabelSector, "workload": rollout.LabelWorkloads, "mutex": rollout.LabelMutexes}

// ParseSelector reads terms such as "sector=prod,team!=red,name=eu-*,canary,!legacy".
func ParseSelector(text string) (Selector, error) {
	var s Selector
	for written := range strings.SplitSeq(text, ",") {
		var t term
		t.key, t.value, t.hasValue = strings.Cut(strings.TrimSpace(written), "=")
		if t.hasValue {
			t.key, t.negated = strings.CutSuffix(t.key, "!")
		} else {
			t.key, t.negated = strings.CutPrefix(t.key, "!")
		}
		t.key, t.value = strings.TrimSpace(t.key), strings.TrimSpace(strings.TrimPrefix(t.value, "="))
		// "team!=$UNSET" must not select the whole fleet.
		if t.key == "" || t.hasValue && t.value == "" {
			return nil, fmt.Errorf("%q is none of KEY=VALUE, KEY!=VALUE, KEY and !KEY", written)
		}
		if _, err := path.Match(t.value, ""); t.key == "name" && err != nil {
			return nil, fmt.Errorf("%q: %w", written, err)
		}
		s = append(s, t)
	}
	return s, nil
}

func (t term) found(c Cluster) bool {
	if t.key == "name" {
		matched, _ := path.Match(t.value, c.Name)
		return matched || !t.hasValue
	}
	if key, short := shortKeys[t.key]; short {
		list := items(c.Labels[key])
		return slices.Contains(list, t.value) || !t.hasValue && len(list) > 0
	}
	value, set := c.Labels[t.key]
	return set && (!t.hasValue || value == t.value)
}

// Select returns the named clusters or those that the selector picks; with neither, all.
func (s Snapshot) Select(names []string, selector Selector) ([]Cluster, error) {
	if len(names) > 0 {
		return s.named(names)
	}
	picked := slices.Clone(s.Clusters)
	for _, t := range selector {
		// A misspelt exclusion would widen the change.
		if t.negated && !slices.ContainsFunc(s.Clusters, t.found) {
			return nil, fmt.Errorf("the selector's exclusion by %q excludes no cluster; correct it or leave it out", t.key)
		}
		picked = slices.DeleteFunc(picked, func(c Cluster) bool { return t.found(c) == t.negated })
	}
	if len(selector) > 0 && len(picked) == 0 {
		return nil, fmt.Errorf("the selector matches no cluster of %s", s.subject())
	}
	return picked, nil
}

func (s Snapshot) named(names []string) ([]Cluster, error) {
	var picked []Cluster
	var errs []error
	for _, name := range names {
		if c, err := s.find(name); err != nil {
			errs = append(errs, err)
		} else if !slices.ContainsFunc(picked, func(p Cluster) bool { return p.SubscriptionID == c.SubscriptionID }) {
			picked = append(picked, c)
		}
	}
	return picked, errors.Join(errs...)
}

// find takes a display name only where it is no cluster's own name.
func (s Snapshot) find(name string) (Cluster, error) {
	var named, displayed []Cluster
	for _, c := range s.Clusters {
		switch name {
		case c.ID, c.SubscriptionID:
			return c, nil
		case c.Name:
			named = append(named, c)
		case c.DisplayName:
			displayed = append(displayed, c)
		}
	}
	if len(named) == 0 && name != "" {
		named = displayed
	}
	var ids []string
	for _, c := range named {
		ids = append(ids, c.ID)
	}
	switch len(ids) {
	case 1:
		return named[0], nil
	case 0:
		var known []string
		for _, c := range s.Clusters {
			known = append(known, c.Name)
		}
		return Cluster{}, fmt.Errorf("%s has no cluster %q%s", s.subject(), name, problem.Hint(name, known))
	}
	return Cluster{}, fmt.Errorf("%d clusters are named %q; give one of their ids: %s", len(ids), name, strings.Join(ids, ", "))
}

// reference is the cluster's name, or its id where the name would not find it.
func (s Snapshot) reference(c Cluster) string {
	if found, err := s.find(c.Name); err != nil || found.ID != c.ID {
		return c.ID
	}
	return c.Name
}
