package labelsync

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

// builder collects the labels of one owner, and refuses those that could not work.
type builder struct {
	*Owner
	subject   string
	prefixes  Prefixes
	onCluster bool
	claims    map[Claim]problem.Pos
}

func (b *builder) fail(at problem.Pos, format string, args ...any) {
	b.Problems = append(b.Problems, problem.New(at, b.subject, format, args...))
}

func (b *builder) adopt(problems problem.List) {
	for _, p := range problems {
		p.Subject = b.subject
		b.Problems = append(b.Problems, p)
	}
}

func (b *builder) set(key string, label Label) {
	first, twice := b.Labels[key]
	claim, claimed := b.claims[Claim{b.ID, key}]
	switch {
	case twice:
		b.fail(label.Pos, "label %s is also set at %s", key, first.Pos.Where())
	case claimed:
		b.fail(label.Pos, "label %s is also set by the fleet spec at %s", key, claim.Where())
	case strings.ContainsFunc(key, func(r rune) bool { return r == '/' || unicode.IsSpace(r) || unicode.IsControl(r) }):
		b.fail(label.Pos, "label %q: a key cannot hold a slash or a space", key)
	case !under(b.prefixes.Managed, key):
		b.fail(label.Pos, "label %s is outside --managed-label-prefixes (%s)", key, strings.Join(b.prefixes.Managed, ","))
	case !b.prefixes.manage(key, b.onCluster):
		b.fail(label.Pos, "label %s is within --ignored-label-prefixes (%s)", key, strings.Join(b.prefixes.Ignored, ","))
	case b.Labels == nil:
		b.Labels = map[string]Label{key: label}
	default:
		b.Labels[key] = label
	}
}

// items returns the members of a list that can go into a label: trimmed, each once, and none empty.
func (b *builder) items(written []text) []text {
	var kept []text
	seen := map[string]bool{}
	for _, item := range written {
		item.Value = strings.TrimSpace(item.Value)
		switch {
		case strings.Contains(item.Value, ","):
			b.fail(item.Pos, "%#q cannot go into a label, where a comma separates items: write it without one", item.Value)
		case item.Value != "" && !seen[item.Value]:
			seen[item.Value] = true
			kept = append(kept, item)
		}
	}
	return kept
}

// list sets a label unless it has no items.
func (b *builder) list(key string, items []text) {
	if len(items) > 0 {
		b.set(key, Label{join(items), items[0].Pos})
	}
}

// nested sets a label for each scalar below n, with the keys on the way joined by dots.
func (b *builder) nested(file, key string, n *yaml11.Node) {
	if n.IsNull() {
		return
	}
	at := problem.Pos{File: file, Line: n.Line}
	switch {
	case n.Kind == yaml11.Mapping:
		for _, entry := range n.Entries {
			b.nested(file, strings.TrimPrefix(key+"."+entry.Key, "."), entry.Value)
		}
	case key == "":
		b.fail(at, "ocmSubscriptionLabels: want a mapping")
	case n.IsScalar():
		b.set(key, Label{n.Text, at})
	default:
		b.fail(at, "ocmSubscriptionLabels: %s is a list; want text or a mapping", key)
	}
}

func sorted(items []text) []text {
	slices.SortFunc(items, func(a, b text) int { return strings.Compare(a.Value, b.Value) })
	return items
}

func join(items []text) string {
	values := make([]string, len(items))
	for i, item := range items {
		values[i] = item.Value
	}
	return strings.Join(values, ",")
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
