package yamledit

import (
	"slices"

	"drover/internal/lib/yaml11"
)

// update turns a collection into value member by member, so that those which
// stay keep their text. It reports false if the whole must be written anew.
func (d *document) update(s *span, old, value *yaml11.Node) ([]splice, bool) {
	// Merged and repeated keys have no line of their own to change.
	if s.Kind != value.Kind || len(s.members) == 0 || len(s.members) != len(members(old)) || s.member("<<") != nil {
		return nil, false
	}
	var splices []splice
	gone := map[int]bool{}
	for i, member := range s.members {
		was, now := counterpart(old, member, i), counterpart(value, member, i)
		switch {
		case now == nil:
			gone[i] = true
		case was == nil:
			return nil, false
		case !equal(was, now):
			splices = append(splices, d.change(member, was, now)...)
		}
	}
	added := &yaml11.Node{
		Kind:    value.Kind,
		Items:   value.Items[min(len(value.Items), len(s.members)):],
		Entries: slices.DeleteFunc(slices.Clone(value.Entries), func(e yaml11.Entry) bool { return s.member(e.Key) != nil }),
	}
	switch {
	case len(gone) == len(s.members),
		gone[0] && s.isBlock() && !d.startsLine(s.start), // The first key shares its line with a dash.
		len(gone) > 0 && isFilled(added) && !s.isBlock(): // Both would move the same commas.
		return nil, false
	case len(gone) > 0:
		splices = append(splices, d.remove(s, gone)...)
	}
	if isFilled(added) {
		splices = append(splices, d.extend(s, added)...)
	}
	return splices, true
}

// change gives s a new value with as little rewriting as it can.
func (d *document) change(s *span, old, value *yaml11.Node) []splice {
	if splices, ok := d.update(s, old, value); ok {
		return splices
	}
	return d.replace(s, value)
}

// counterpart returns what n has under the key or index of a member, or nil.
func counterpart(n *yaml11.Node, member *span, index int) *yaml11.Node {
	if index < len(n.Items) {
		return n.Items[index]
	}
	return n.Get(member.key)
}
