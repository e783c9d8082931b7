// Package policy edits the OCM labels that hold upgrade policies, sectors, version blocks and
// inheritance. An edit is a pure function from a Snapshot to a Plan; Read and Apply do the I/O.
package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"drover/internal/client/ocm"
	"drover/internal/lib/problem"
)

// Labels are all the labels of one owner.
type Labels = map[string]string

// Cluster is a cluster as its subscription shows it.
type Cluster struct {
	// Name is the one that `upgrades status` prints. DisplayName is the console's, which owners may change.
	Name, DisplayName  string
	ID, SubscriptionID string
	Labels             Labels
	// InFile is set where the organization's file gives the cluster a policy.
	InFile bool
}

func (c Cluster) subject() string { return "cluster " + c.Name }

// Snapshot is an organization's labels and clusters.
type Snapshot struct {
	OrgID, OrgName string
	Labels         Labels
	Clusters       []Cluster
}

func (s Snapshot) subject() string { return "organization " + s.OrgName }

// Difference is what becomes of one label. A nil value is no label.
type Difference struct {
	Key string  `json:"key"`
	Old *string `json:"old"`
	New *string `json:"new"`
}

// Status says how far a change has come.
type Status string

// A change is Planned until Apply has tried it. An Incomplete one stopped before its last write.
const (
	Planned    Status = "planned"
	Done       Status = "done"
	Incomplete Status = "incomplete"
)

// Change is the edit of one cluster or organization.
type Change struct {
	Cluster     string       `json:"cluster,omitempty"`
	Org         string       `json:"org,omitempty"`
	Differences []Difference `json:"differences"`
	Status      Status       `json:"status"`
	// ClusterID and Sector are for the journal. The sector is the new one or, with none, the old.
	ClusterID string `json:"-"`
	Sector    string `json:"-"`

	owner ocm.Owner
	steps []step
	// leaves and enters are the sectors of a cluster that moves.
	leaves, enters string
}

// Subject names what is changed, such as "cluster prod-1".
func (c *Change) Subject() string {
	if c.Cluster == "" {
		return "organization " + c.Org
	}
	return "cluster " + c.Cluster
}

// Plan is the outcome of an edit. If a problem fails it, nothing may be written.
type Plan struct {
	Changes   []*Change
	Unchanged int
	Problems  problem.List
	// Result is what `get` would print for the edited owners afterwards.
	Result any
}

func (p *Plan) fail(subject, format string, args ...any) {
	p.Problems = append(p.Problems, problem.New(problem.Pos{}, subject, format, args...))
}

func (p *Plan) warn(subject, format string, args ...any) {
	p.Problems = append(p.Problems, problem.Warn(problem.Pos{}, subject, format, args...))
}

func differences(before, after Labels) []Difference {
	both := copyOf(before)
	maps.Copy(both, after)
	var list []Difference
	for _, key := range slices.Sorted(maps.Keys(both)) {
		if old, now := lookup(before, key), lookup(after, key); !same(old, now) {
			list = append(list, Difference{key, old, now})
		}
	}
	return list
}

func copyOf(labels Labels) Labels {
	out := Labels{}
	maps.Copy(out, labels)
	return out
}

func lookup(labels Labels, key string) *string {
	if value, set := labels[key]; set {
		return &value
	}
	return nil
}

func same(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }

func store(labels Labels, key string, value *string) {
	delete(labels, key)
	if value != nil {
		labels[key] = *value
	}
}

// putText leaves a label as it is written unless its meaning changes. Empty text is no label.
func putText(labels Labels, key, text string) {
	text = strings.TrimSpace(text)
	switch text {
	case strings.TrimSpace(labels[key]):
	case "":
		delete(labels, key)
	default:
		labels[key] = text
	}
}

func putList(labels Labels, key string, list []string) {
	list = union(list)
	if !slices.Equal(list, items(labels[key])) {
		putText(labels, key, strings.Join(list, ","))
	}
}

func items(value string) []string { return union(strings.Split(value, ",")) }

// union returns the trimmed items of the lists, each once and in order. It is never nil.
func union(lists ...[]string) []string {
	all, seen := []string{}, map[string]bool{}
	for _, item := range slices.Concat(lists...) {
		item = strings.TrimSpace(item)
		if item != "" && !seen[item] {
			seen[item] = true
			all = append(all, item)
		}
	}
	return all
}

func without(list, drop []string) []string {
	dropped := map[string]bool{}
	for _, item := range union(drop) {
		dropped[item] = true
	}
	return slices.DeleteFunc(union(list), func(item string) bool { return dropped[item] })
}

// CheckItems refuses what a label's list cannot hold.
func CheckItems(list ...string) error {
	for _, item := range list {
		if strings.TrimSpace(item) == "" {
			return errors.New("an item is empty")
		}
		if strings.Contains(item, ",") {
			return fmt.Errorf(`%#q has a comma, at which the label would be split; give two items, or write \d{1,2} as \d\d?`, item)
		}
	}
	return nil
}

// warnings are the problems of labels that an edit did not cause.
func warnings(list problem.List) problem.List {
	list = slices.Clone(list)
	for i := range list {
		list[i].Warning = true
	}
	return list
}
