package discover

import (
	"drover/internal/data/datarepo"
	"drover/internal/lib/yamledit"
)

// WithEdit completes the request for an inventory. It merges unreviewed, unless it drops all the entries.
func WithEdit(c datarepo.Change, edit datarepo.Edit, entries, added, dropped int) *datarepo.Change {
	if dropped > 0 && dropped == entries {
		c.Description += "\n\nThis drops every entry, so it waits for a person to merge it."
	} else {
		c.AutoMerge = "bot/automerge"
	}
	if added+dropped > 0 {
		c.Edits = []datarepo.Edit{edit}
	}
	return &c
}

// EditList appends items to an inventory and removes the old ones at these indexes.
func EditList(src []byte, list yamledit.Path, items []any, remove []int) (_ []byte, err error) {
	// Appending first keeps a list in block form when all its old items go.
	if len(items) > 0 {
		src, err = yamledit.Append(src, list, items...)
		if err != nil {
			return nil, err
		}
	}
	if len(remove) == 0 {
		return src, nil
	}
	return yamledit.Remove(src, list, remove...)
}
