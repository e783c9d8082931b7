package yamledit

import (
	"strings"

	"drover/internal/yaml11"
)

func (d *document) set(at target, value *yaml11.Node) []splice {
	if at.span != nil {
		return d.replace(at.span, value)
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
	text := d.style.scalar(value, s.Style, false)
	if s.isBlock() && s.open >= 0 && !d.sameLine(s.open, s.start) {
		return []splice{{s.open, s.open, " " + text}, {d.lineStart(s.start), d.nextLine(s.end), ""}}
	}
	return d.replaceInline(s, text)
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
	// Comments that are indented below the last member are about that member.
	at := d.nextLine(s.end)
	for len(d.indent(at)) > column && strings.HasPrefix(strings.TrimSpace(d.rest(at)), "#") {
		at = d.nextLine(at)
	}
	return []splice{{at, at, st.block(added, spaces(column), quotes)}}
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
