// Package yaml11 reads YAML the way PyYAML's safe loader does (YAML 1.1), and
// JSON, into nodes that remember their place, and decodes them into Go types.
package yaml11

import "slices"

// Kind is the type of a node's value.
type Kind uint8

// The kinds of node. Dates are strings.
const (
	Null Kind = iota
	Bool
	Int
	Float
	String
	Sequence
	Mapping
)

// Style is how a node was written.
type Style uint8

// The styles. Plain also stands for a list or mapping in block form.
const (
	Plain Style = iota
	SingleQuoted
	DoubleQuoted
	Literal
	Folded
	Flow
	// Alias occurs only in the result of Outline.
	Alias
)

// Node is one value of a document. An alias is the very node that it names, so
// nodes must not be changed. Its methods accept a nil node, which is null.
type Node struct {
	Kind  Kind
	Style Style
	// Shared is set at and below an anchor: editing the text here may change other values too.
	Shared bool
	// Line and Column count characters from 1, up to the node's anchor or tag if it has one.
	Line, Column int
	// Text is a scalar as written, less its quotes and escapes: 4.10 stays "4.10".
	Text string
	// Items are the members of a sequence.
	Items []*Node
	// Entries are the members of a mapping, in file order, each key once, merged ones last.
	Entries []Entry
}

// Entry is one member of a mapping. Line and Column are those of the key.
type Entry struct {
	Key          string
	Line, Column int
	Value        *Node
}

// IsNull reports whether the node is absent or null.
func (n *Node) IsNull() bool { return n == nil || n.Kind == Null }

// IsScalar reports whether the node is text, a number or a boolean.
func (n *Node) IsScalar() bool { return !n.IsNull() && n.Kind != Sequence && n.Kind != Mapping }

// Entry returns the member of a mapping that has this key.
func (n *Node) Entry(key string) (Entry, bool) {
	if n != nil {
		if i := slices.IndexFunc(n.Entries, func(e Entry) bool { return e.Key == key }); i >= 0 {
			return n.Entries[i], true
		}
	}
	return Entry{}, false
}

// Get returns the value of a mapping's key, or nil.
func (n *Node) Get(key string) *Node {
	entry, _ := n.Entry(key)
	return entry.Value
}

// Value returns a fresh copy of the data as nil, bool, int64 (*big.Int where
// that is too small), float64, string, []any or map[string]any.
func (n *Node) Value() any {
	if n.IsNull() {
		return nil
	}
	switch n.Kind {
	case Bool:
		value, _ := parseBool(n.Text)
		return value
	case Int:
		return intValue(n.Text)
	case Float:
		return floatValue(n.Text)
	case Sequence:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Value()
		}
		return items
	case Mapping:
		entries := make(map[string]any, len(n.Entries))
		for _, entry := range n.Entries {
			entries[entry.Key] = entry.Value.Value()
		}
		return entries
	default:
		return n.Text
	}
}

// entrySet gathers the entries of a mapping, each key once.
type entrySet struct {
	entries []Entry
	index   map[string]int
}

// indexFrom is the number of keys from which a map is quicker than a search.
const indexFrom = 24

func (s *entrySet) find(key string) int {
	if s.index == nil {
		return slices.IndexFunc(s.entries, func(e Entry) bool { return e.Key == key })
	}
	if i, ok := s.index[key]; ok {
		return i
	}
	return -1
}

// put adds an entry, or replaces the one with the same key.
func (s *entrySet) put(entry Entry) {
	if i := s.find(entry.Key); i >= 0 {
		s.entries[i] = entry
		return
	}
	s.entries = append(s.entries, entry)
	if len(s.entries) == indexFrom {
		s.index = map[string]int{}
	}
	for i := len(s.index); s.index != nil && i < len(s.entries); i++ {
		s.index[s.entries[i].Key] = i
	}
}
