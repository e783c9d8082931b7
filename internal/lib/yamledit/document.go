package yamledit

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"drover/internal/lib/yaml11"
)

const byteOrderMark = "\uFEFF"

// oddBreak matches the line breaks of YAML 1.1 that git and editors do not show as such.
var oddBreak = regexp.MustCompile(`\r([^\n]|$)|[\x{85}\x{2028}\x{2029}]`)

// document is a file that is open for one edit.
type document struct {
	// text has no byte order mark, and ends in a line break unless it is empty.
	text       string
	bom, eol   string
	unfinished bool // The file had no final line break.
	data       *yaml11.Node
	root       *span
	style      style
}

// splice replaces text[from:to]. Its line breaks are \n, whatever the file's are.
type splice struct {
	from, to int
	text     string
}

func open(src []byte) (*document, error) {
	data, err := yaml11.Parse(src)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(src) {
		return nil, &yaml11.Error{Message: "only UTF-8 files can be edited"}
	}
	body := bytes.TrimPrefix(src, []byte(byteOrderMark))
	outline, err := yaml11.Outline(body)
	if err != nil {
		return nil, err
	}
	d := &document{text: string(body), bom: string(src[:len(src)-len(body)]), eol: "\n", data: data}
	if 2*strings.Count(d.text, "\r\n") > strings.Count(d.text, "\n") {
		d.eol = "\r\n"
	}
	if at := oddBreak.FindStringIndex(d.text); at != nil && !yaml11.IsJSON(body) {
		r, _ := utf8.DecodeRuneInString(d.text[at[0]:])
		return nil, d.errorAt(at[0], "a line ends in %U; only files with LF or CRLF line breaks can be edited", r)
	}
	if d.text != "" && !strings.HasSuffix(d.text, "\n") {
		d.unfinished = true
		d.text += d.eol
	}
	s := scanner{text: d.text}
	d.root = s.document(outline)
	if s.lost {
		return nil, d.errorAt(s.pos, "this way of writing YAML cannot be edited")
	}
	d.style = d.detectStyle(yaml11.IsJSON(body))
	return d, nil
}

// commit applies splices, and returns the result only if it reads as the old
// data with value at the target.
func (d *document) commit(at target, value *yaml11.Node, splices []splice) ([]byte, error) {
	want := with(d.data, at.path, value)
	text := d.apply(splices)
	candidates := []string{text}
	if d.unfinished {
		// The final line break stays only where it has become part of a block scalar.
		candidates = []string{strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r"), text}
	}
	for _, candidate := range candidates {
		out := []byte(d.bom + candidate)
		got, err := yaml11.Parse(out)
		if err == nil && equal(got, want) && (!d.style.json || yaml11.IsJSON(out[len(d.bom):])) {
			return out, nil
		}
	}
	if anchor := d.anchorNear(at); anchor != nil {
		return nil, d.errorAt(anchor.anchor, "editing %s would change other values, which use this anchor", at.path)
	}
	return nil, d.errorAt(at.offset, "%s cannot be edited without changing other values; edit it by hand", at.path)
}

// anchorNear returns an anchored value above, at or below the target.
func (d *document) anchorNear(at target) *span {
	for s := cmp.Or(at.span, at.parent); s != nil; s = s.parent {
		if s.anchor >= 0 {
			return s
		}
	}
	return at.span.first(func(s *span) bool { return s.anchor >= 0 })
}

// apply lets deletions overlap.
func (d *document) apply(splices []splice) string {
	slices.SortStableFunc(splices, func(a, b splice) int { return a.from - b.from })
	var out strings.Builder
	done := 0
	for _, s := range splices {
		out.WriteString(d.text[done:max(done, s.from)])
		out.WriteString(strings.ReplaceAll(s.text, "\n", d.eol))
		done = max(done, s.from, s.to)
	}
	return out.String() + d.text[done:]
}

func (d *document) lineStart(at int) int { return strings.LastIndexByte(d.text[:at], '\n') + 1 }

// nextLine returns the offset after the line break that follows at.
func (d *document) nextLine(at int) int { return nextLine(d.text, at) }

func nextLine(text string, at int) int {
	if i := strings.IndexByte(text[at:], '\n'); i >= 0 {
		return at + i + 1
	}
	return len(text)
}

// rest returns the line from at, without its break.
func (d *document) rest(at int) string { return strings.TrimRight(d.text[at:d.nextLine(at)], "\r\n") }

func (d *document) column(at int) int { return at - d.lineStart(at) }

func (d *document) sameLine(a, b int) bool { return d.lineStart(a) == d.lineStart(b) }

// indent returns the space with which the line of at starts.
func (d *document) indent(at int) string {
	line := d.rest(d.lineStart(at))
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (d *document) startsLine(at int) bool { return len(d.indent(at)) == d.column(at) }

// endsLine reports whether at most a comment follows on the line.
func (d *document) endsLine(at int) bool {
	rest := strings.TrimLeft(d.rest(at), " \t")
	return rest == "" || rest[0] == '#'
}

// beforeSpace moves back over the spaces in front of at.
func (d *document) beforeSpace(at int) int { return len(strings.TrimRight(d.text[:at], " \t")) }
