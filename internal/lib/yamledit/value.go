package yamledit

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	"drover/internal/lib/yaml11"
)

// Map is a mapping whose keys are written in this order.
type Map []Field

// Field is one member of a Map.
type Field struct {
	Key   string
	Value any
}

func toNode(value any) (*yaml11.Node, error) {
	switch v := value.(type) {
	case nil:
		return &yaml11.Node{}, nil
	case *yaml11.Node:
		if v == nil {
			return &yaml11.Node{}, nil
		}
		return v, nil
	case string:
		return &yaml11.Node{Kind: yaml11.String, Text: v}, checkText(v)
	case bool:
		return &yaml11.Node{Kind: yaml11.Bool, Text: strconv.FormatBool(v)}, nil
	case int, int64:
		return &yaml11.Node{Kind: yaml11.Int, Text: fmt.Sprint(v)}, nil
	case []any:
		return listNode(v)
	case []string:
		return listNode(v)
	case Map:
		return mapNode(v)
	case map[string]string:
		var sorted Map
		for _, key := range slices.Sorted(maps.Keys(v)) {
			sorted = append(sorted, Field{key, v[key]})
		}
		return mapNode(sorted)
	}
	return nil, fmt.Errorf("cannot write a value of type %T", value)
}

func checkText(text string) error {
	if !utf8.ValidString(text) {
		return fmt.Errorf("cannot write %.60q: it is not valid UTF-8", text)
	}
	return nil
}

func listNode[T any](values []T) (*yaml11.Node, error) {
	items := make([]*yaml11.Node, len(values))
	for i, value := range values {
		var err error
		items[i], err = toNode(value)
		if err != nil {
			return nil, err
		}
	}
	return sequence(items), nil
}

func mapNode(fields Map) (*yaml11.Node, error) {
	node := &yaml11.Node{Kind: yaml11.Mapping}
	for _, field := range fields {
		if err := checkText(field.Key); err != nil {
			return nil, err
		}
		if node.Get(field.Key) != nil {
			return nil, fmt.Errorf("cannot write the key %q twice", field.Key)
		}
		value, err := toNode(field.Value)
		if err != nil {
			return nil, err
		}
		node.Entries = append(node.Entries, yaml11.Entry{Key: field.Key, Value: value})
	}
	return node, nil
}

func sequence(items []*yaml11.Node) *yaml11.Node {
	return &yaml11.Node{Kind: yaml11.Sequence, Items: items}
}

func isCollection(n *yaml11.Node) bool { return n.Kind == yaml11.Sequence || n.Kind == yaml11.Mapping }

func isFilled(n *yaml11.Node) bool { return len(n.Items)+len(n.Entries) > 0 }

// members returns a mapping's entries, or a list's items as entries without keys.
func members(n *yaml11.Node) []yaml11.Entry {
	if n.Kind == yaml11.Mapping {
		return n.Entries
	}
	entries := make([]yaml11.Entry, len(n.Items))
	for i, item := range n.Items {
		entries[i].Value = item
	}
	return entries
}

// with returns a copy of n that has value at path, which find has accepted.
func with(n *yaml11.Node, path Path, value *yaml11.Node) *yaml11.Node {
	if len(path) == 0 {
		return value
	}
	if !n.IsNull() && n.Kind == yaml11.Sequence {
		i, _ := strconv.Atoi(path[0])
		items := slices.Clone(n.Items)
		items[i] = with(items[i], path[1:], value)
		return sequence(items)
	}
	var entries []yaml11.Entry
	if n != nil {
		entries = slices.DeleteFunc(slices.Clone(n.Entries), func(e yaml11.Entry) bool { return e.Key == path[0] })
	}
	changed := yaml11.Entry{Key: path[0], Value: with(n.Get(path[0]), path[1:], value)}
	return &yaml11.Node{Kind: yaml11.Mapping, Entries: append(entries, changed)}
}

// equal compares data, in which the order of keys does not count.
func equal(a, b *yaml11.Node) bool {
	switch {
	case a.IsNull() || b.IsNull():
		return a.IsNull() && b.IsNull()
	case a.Kind != b.Kind || len(a.Entries) != len(b.Entries):
		return false
	case a.Kind == yaml11.Sequence:
		return slices.EqualFunc(a.Items, b.Items, equal)
	case a.Kind != yaml11.Mapping:
		return a.Text == b.Text || fmt.Sprint(a.Value()) == fmt.Sprint(b.Value())
	}
	values := make(map[string]*yaml11.Node, len(b.Entries))
	for _, entry := range b.Entries {
		values[entry.Key] = entry.Value
	}
	return !slices.ContainsFunc(a.Entries, func(e yaml11.Entry) bool {
		return values[e.Key] == nil || !equal(e.Value, values[e.Key])
	})
}
