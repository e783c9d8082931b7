package yamledit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"drover/internal/lib/yaml11"
)

// style is how a file lays out its values.
type style struct {
	json bool
	// step indents a mapping under its key. In JSON it is empty if the file is one line.
	step string
	// listStep indents the dashes under a key.
	listStep string
	// dash is a dash and the space after it.
	dash string
}

// detectStyle goes by the first nested mapping and list.
func (d *document) detectStyle(isJSON bool) style {
	if isJSON {
		if len(d.root.members) > 0 && d.startsLine(d.root.members[0].head) {
			return style{json: true, step: d.indent(d.root.members[0].head)}
		}
		return style{json: true}
	}
	step := func(kind yaml11.Kind, usual string) string {
		s := d.root.first(func(s *span) bool {
			return s.Kind == kind && s.isBlock() && s.parent != nil && s.parent.Kind == yaml11.Mapping
		})
		if s == nil {
			return usual
		}
		return spaces(d.column(s.start) - d.column(s.head))
	}
	return style{step: cmp.Or(step(yaml11.Mapping, ""), "  "), listStep: step(yaml11.Sequence, ""), dash: "- "}
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// under returns the indentation of a collection, relative to its key.
func (st style) under(n *yaml11.Node) string {
	if n.Kind == yaml11.Sequence {
		return st.listStep
	}
	return st.step
}

// block writes a filled collection as whole lines. quotes is for a list's own strings.
func (st style) block(n *yaml11.Node, indent string, quotes yaml11.Style) string {
	var out strings.Builder
	for _, member := range members(n) {
		value := member.Value
		out.WriteString(indent)
		switch {
		case n.Kind == yaml11.Sequence && isFilled(value):
			out.WriteString(st.dash + strings.TrimLeft(st.block(value, indent+spaces(len(st.dash)), yaml11.Plain), " "))
		case n.Kind == yaml11.Sequence:
			out.WriteString(st.dash + st.scalar(value, quotes, false) + "\n")
		case isFilled(value):
			out.WriteString(quote(member.Key, yaml11.Plain, false) + ":\n" + st.block(value, indent+st.under(value), yaml11.Plain))
		default:
			out.WriteString(quote(member.Key, yaml11.Plain, false) + ": " + st.scalar(value, yaml11.Plain, false) + "\n")
		}
	}
	return out.String()
}

func brackets(n *yaml11.Node) string {
	if n.Kind == yaml11.Sequence {
		return "[]"
	}
	return "{}"
}

// flow writes a value in brackets, over several lines only in indented JSON.
func (st style) flow(n *yaml11.Node, indent string, quotes yaml11.Style) string {
	if !isFilled(n) {
		return st.scalar(n, quotes, true)
	}
	left, right := brackets(n)[:1], brackets(n)[1:]
	if !st.json || st.step == "" {
		return left + strings.Join(st.flowMembers(n, indent, yaml11.Plain), ", ") + right
	}
	inner := indent + st.step
	return left + "\n" + inner + strings.Join(st.flowMembers(n, inner, yaml11.Plain), ",\n"+inner) + "\n" + indent + right
}

func (st style) flowMembers(n *yaml11.Node, indent string, quotes yaml11.Style) []string {
	var texts []string
	for _, member := range members(n) {
		text := st.flow(member.Value, indent, quotes)
		if n.Kind == yaml11.Mapping {
			text = st.scalar(&yaml11.Node{Kind: yaml11.String, Text: member.Key}, yaml11.Plain, true) + ": " + text
		}
		texts = append(texts, text)
	}
	return texts
}

// scalar writes anything but a filled collection, on one line.
func (st style) scalar(n *yaml11.Node, quotes yaml11.Style, inFlow bool) string {
	switch {
	case n.Kind == yaml11.Null:
		return "null"
	case isCollection(n):
		return brackets(n)
	case n.Kind == yaml11.String && st.json:
		return doubleQuote(n.Text)
	case n.Kind == yaml11.String:
		return quote(n.Text, quotes, inFlow)
	case n.Kind == yaml11.Float && (st.json && !json.Valid([]byte(n.Text)) || !st.json && strings.ContainsAny(n.Text, "eE")):
		return fullFloat(n)
	case st.json && n.Kind != yaml11.Float:
		return fmt.Sprint(n.Value())
	}
	return n.Text
}

// fullFloat spells a number so that JSON and YAML 1.1 both read a float.
func fullFloat(n *yaml11.Node) string {
	value, _ := n.Value().(float64)
	text := strconv.FormatFloat(value, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

// notText matches what some YAML reader takes for a null, boolean, number, date
// or directive. It is wider than YAML 1.1, since other tools read these files too.
var notText = regexp.MustCompile(`(?i)^(|~|null|true|false|yes|no|on|off|y|n|=|<<|\.\.\..*` +
	`|[-+]?(\.inf|\.nan|0[xob][-+]?[0-9a-f_]+|[0-9][0-9_:]*(\.[0-9_]*)?(e[-+]?[0-9]+)?|\.[0-9_]+(e[-+]?[0-9]+)?)` +
	`|[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}([t ].*)?)$`)

// readsAsOther also tries the text without underscores, which Go's YAML readers drop anywhere in a number.
func readsAsOther(text string) bool {
	return notText.MatchString(text) || notText.MatchString(strings.ReplaceAll(text, "_", ""))
}

// quote writes a string in the given style if that is safe, else in double quotes.
func quote(text string, quotes yaml11.Style, inFlow bool) string {
	switch {
	case quotes == yaml11.DoubleQuoted || strings.ContainsFunc(text, needsEscape):
		return doubleQuote(text)
	case quotes == yaml11.SingleQuoted:
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	case readsAsOther(text), strings.ContainsAny(text[:1], "-?:,[]{}#&*!|>'\"%@` "),
		strings.HasSuffix(text, " "), strings.Contains(text+" ", ": "), strings.Contains(text, " #"),
		inFlow && strings.ContainsAny(text, ",[]{}:?"):
		return doubleQuote(text)
	}
	return text
}

// needsEscape leaves out the higher planes: YAML allows them, and spells their escapes unlike JSON.
func needsEscape(r rune) bool { return r <= 0xFFFF && !unicode.IsPrint(r) }

// doubleQuote uses only the escapes that YAML and JSON share.
func doubleQuote(text string) string {
	out := []byte{'"'}
	for _, r := range text {
		switch i := strings.IndexRune("\"\\\n\r\t", r); {
		case i >= 0:
			out = append(out, '\\', `"\nrt`[i])
		case needsEscape(r):
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = append(out, string(r)...)
		}
	}
	return string(out) + `"`
}
