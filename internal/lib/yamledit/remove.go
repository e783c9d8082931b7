package yamledit

import "strings"

func (d *document) remove(list *span, gone map[int]bool) []splice {
	if list.isBlock() {
		return d.removeBlock(list, gone)
	}
	return d.removeFlow(list, gone)
}

func (d *document) removeBlock(list *span, gone map[int]bool) []splice {
	var splices []splice
	for i, item := range list.members {
		switch end := item.end + len(d.rest(item.end)); {
		case !gone[i]:
		case i == 0 && len(gone) == len(list.members) && (list.open < 0 || !d.startsLine(item.head)):
			splices = append(splices, splice{item.head, end, "[]"})
		case i == 0 && len(gone) == len(list.members):
			splices = append(splices, splice{list.open, list.open, " []"}, splice{d.lineStart(item.head), d.below(item), ""})
		case d.startsLine(item.head):
			splices = append(splices, splice{d.lineStart(item.head), d.below(item), ""})
		default: // The line starts with the dash of an outer list, which stays.
			splices = append(splices, splice{d.beforeSpace(item.head), end, ""})
		}
	}
	return splices
}

func (d *document) removeFlow(list *span, gone map[int]bool) []splice {
	lastKept := len(list.members) - 1
	for gone[lastKept] {
		lastKept--
	}
	if lastKept < 0 && !d.hasComments(list) {
		return []splice{{list.start, list.end, "[]"}}
	}
	var splices []splice
	for i, item := range list.members {
		if gone[i] {
			splices = append(splices, d.removeFlowItem(item, i > lastKept)...)
		} else if i == lastKept && item.comma >= 0 && list.last().comma < 0 {
			splices = append(splices, splice{item.comma, item.comma + 1, ""})
		}
	}
	return splices
}

// removeFlowItem takes out an item and its comma. trailing says that no item stays after it.
func (d *document) removeFlowItem(item *span, trailing bool) []splice {
	from, to := item.head, item.end
	var splices []splice
	if item.comma >= 0 && d.sameLine(to, item.comma) {
		to = item.comma + 1
	} else if item.comma >= 0 {
		splices = append(splices, splice{item.comma, item.comma + 1, ""})
	}
	switch {
	case d.startsLine(from) && d.endsLine(to):
		from, to = d.lineStart(from), d.nextLine(to)
	case d.endsLine(to), trailing && !d.startsLine(from):
		from = d.beforeSpace(from)
	default:
		to = len(d.text) - len(strings.TrimLeft(d.text[to:], " \t"))
	}
	return append(splices, splice{from, to, ""})
}

// hasComments looks between the items of a flow list.
func (d *document) hasComments(list *span) bool {
	from := list.start
	for _, item := range list.members {
		if strings.Contains(d.text[from:item.head], "#") {
			return true
		}
		from = item.end
	}
	return strings.Contains(d.text[from:list.end], "#")
}
