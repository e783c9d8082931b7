package discover

import "drover/internal/yamledit"

// AutoMerge is the label with which a request for an inventory merges unreviewed.
const AutoMerge = "bot/automerge"

// EmptiedWarning says in a request why it lacks AutoMerge.
const EmptiedWarning = "This drops every entry, so it waits for a person to merge it."

// EditList appends items to an inventory and removes the old ones at these indexes.
func EditList(src []byte, list yamledit.Path, items []any, remove []int) (_ []byte, err error) {
	// Appending first keeps a list in block form when all its old items go.
	if len(items) > 0 {
		if src, err = yamledit.Append(src, list, items...); err != nil {
			return nil, err
		}
	}
	if len(remove) == 0 {
		return src, nil
	}
	return yamledit.Remove(src, list, remove...)
}
