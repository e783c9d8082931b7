package yamledit

import (
	"strings"

	"drover/internal/lib/yaml11"
)

func (d *document) set(at target, value *yaml11.Node) []splice {
	if at.span != nil {
		return d.change(at.span, at.value, value)
	}
	entry := with(nil, at.path[len(at.path)-1:], value)
	if at.parent.Kind != yaml11.Mapping {
		return d.replace(at.parent, entry)
	}
	return d.extend(at.parent, entry)
}

func (d *document) replace(s *span, value *yaml11.Node) []splice {
	switch {
	case s.inFlow || d.style.json, s.Style == yaml11.Flow && isFilled(s.Node) && isFilled(value):
		return d.replaceInline(s, d.style.flow(value, d.indent(s.start), s.Style))
	case isFilled(value):
		return d.replaceWithBlock(s, value)
	}
	if splices := d.replaceLiteral(s, value); splices != nil {
		return splices
	}
	text := d.style.scalar(value, s.Style, false)
	if s.isBlock() && s.open >= 0 && !d.sameLine(s.open, s.start) {
		return []splice{{s.open, s.open, " " + text}, {d.lineStart(s.start), d.nextLine(s.end), ""}}
	}
	return d.replaceInline(s, text)
}

// replaceLiteral keeps a | block for text of several lines. It returns nil if that is not safe.
func (d *document) replaceLiteral(s *span, value *yaml11.Node) []splice {
	if s.Style != yaml11.Literal || value.Kind != yaml11.String || !strings.Contains(value.Text, "\n") {
		return nil
	}
	body, clipped := strings.CutSuffix(value.Text, "\n")
	first := d.nextLine(s.header)
	if body == "" || body != strings.TrimSpace(body) || strings.ContainsFunc(strings.ReplaceAll(body, "\n", ""), needsEscape) ||
		s.Text == "" || isSpace(rune(s.Text[0])) || clipped && d.unfinished && d.nextLine(s.end) == len(d.text) {
		return nil
	}
	text := "|-"
	if clipped {
		text = "|"
	}
	text += d.headerComment(s)
	for line := range strings.SplitSeq(body, "\n") {
		text += "\n"
		if line != "" {
			text += d.indent(first) + line
		}
	}
	return []splice{{s.start, s.end, text}}
}

// replaceInline puts text where the old value stood.
func (d *document) replaceInline(s *span, text string) []splice {
	switch {
	case s.start < s.end:
		text += d.headerComment(s)
	case s.parent == nil:
		text += "\n"
	case s.open < 0:
		text = ": " + text
	default:
		text = " " + text
	}
	return []splice{{s.start, s.end, text}}
}

// headerComment returns what follows a block scalar's header on its line.
func (d *document) headerComment(s *span) string {
	if s.header == 0 {
		return ""
	}
	return d.rest(s.header)
}

func (d *document) replaceWithBlock(s *span, value *yaml11.Node) []splice {
	if s.parent == nil || s.parent.Kind == yaml11.Sequence {
		column := d.column(s.start)
		if s.parent != nil && s.start == s.end {
			column++
		}
		return d.replaceInline(s, strings.Trim(d.style.block(value, spaces(column), yaml11.Plain), " \n"))
	}
	indent := spaces(d.column(s.head)) + d.style.under(value)
	if s.isBlock() && s.Kind == value.Kind {
		indent = spaces(d.column(s.start))
	}
	lines, after := d.style.block(value, indent, yaml11.Plain), d.nextLine(s.end)
	switch {
	case s.isBlock():
		return []splice{{d.lineStart(s.start), after, lines}}
	case d.startsLine(s.start) && d.rest(s.end) == "":
		return []splice{{d.lineStart(s.start), after, lines}}
	}
	return []splice{{d.beforeSpace(s.start), s.end, d.headerComment(s)}, {after, after, lines}}
}

// extend adds the members of added to a collection of the same kind.
func (d *document) extend(s *span, added *yaml11.Node) []splice {
	if len(s.members) == 0 {
		if !strings.Contains(d.text[s.start:s.end], "#") {
			return d.replace(s, added)
		}
		return []splice{{s.start + 1, s.start + 1, strings.Join(d.style.flowMembers(added, "", yaml11.Plain), ", ")}}
	}
	last, quotes := s.last(), yaml11.Plain
	if s.Kind == yaml11.Sequence {
		quotes = last.Style
	}
	if !s.isBlock() {
		return d.extendFlow(s, added, quotes)
	}
	st, column := d.style, d.column(last.head)
	if s.Kind == yaml11.Sequence && last.anchor < 0 && last.start < last.end && d.sameLine(last.head, last.start) {
		st.dash = "-" + spaces(last.start-last.head-1)
	}
	at := d.below(last)
	return []splice{{at, at, st.block(added, spaces(column), quotes)}}
}

// below returns the line after a block member. Comments that are indented under it are part of it.
func (d *document) below(member *span) int {
	at := d.nextLine(member.end)
	for len(d.indent(at)) > d.column(member.head) && strings.HasPrefix(strings.TrimSpace(d.rest(at)), "#") {
		at = d.nextLine(at)
	}
	return at
}

func (d *document) extendFlow(s *span, added *yaml11.Node, quotes yaml11.Style) []splice {
	last, st := s.last(), d.style
	if !d.startsLine(last.head) {
		st.step = ""
		return []splice{{last.end, last.end, d.gap(last) + ", " + strings.Join(st.flowMembers(added, "", quotes), ", ")}}
	}
	indent := d.indent(last.head)
	lines := indent + strings.Join(st.flowMembers(added, indent, quotes), ",\n"+indent)
	end := max(last.end, last.comma+1)
	after := d.nextLine(end)
	switch {
	case !d.endsLine(end):
		return []splice{{last.end, last.end, d.gap(last) + ",\n" + lines}}
	case last.comma >= 0:
		return []splice{{after, after, lines + ",\n"}}
	}
	return []splice{{last.end, last.end, d.gap(last) + ","}, {after, after, lines + "\n"}}
}

// gap keeps a comma from joining the colon of a key without a value.
func (d *document) gap(s *span) string {
	if d.text[s.end-1] == ':' {
		return " "
	}
	return ""
}
