package pyregex

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	digits = "0123456789"
	// What a repeat would apply to, where it is not an offset into the output.
	noAtom, repeatedAtom = -1, -2
	maxDepth             = 100
)

// translator rewrites Python's syntax into regexp2's. Named groups become
// numbered ones, because the two number them differently.
type translator struct {
	rest    string
	out     []byte
	atom    int
	open    []group
	groups  int
	names   map[string]int
	verbose bool
	spelt   []spelt
}

// spelt is a character that the pattern asks for, and its offset in the output.
type spelt struct {
	char rune
	at   int
}

type group struct {
	start, number int
	behind        bool
	negative      bool
	outerVerbose  bool
}

func translate(text string) (*translator, error) {
	t := &translator{rest: text, atom: noAtom, names: map[string]int{}}
	for t.rest != "" {
		at := len(text) - len(t.rest)
		if err := t.step(); err != nil {
			return nil, fmt.Errorf("%w at character %d", err, utf8.RuneCountInString(text[:at])+1)
		}
	}
	if len(t.open) > 0 {
		return nil, errors.New("missing )")
	}
	return t, nil
}

func (t *translator) step() error {
	switch c := t.next(); {
	case t.verbose && strings.ContainsRune(" \t\n\r\v\f", c):
	case t.verbose && c == '#':
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	case c == '\\':
		return t.escape()
	case c == '[':
		return t.class()
	case c == '(':
		return t.openGroup()
	case c == ')':
		return t.closeGroup()
	case c == '*' || c == '+' || c == '?':
		return t.repeat(string(c), false)
	case c == '{':
		return t.braces()
	case c == '^' || c == '$' || c == '|':
		t.write(string(c))
	case c == '.':
		t.writeAtom(".")
	default:
		t.writeLiteral(c)
	}
	return nil
}

func (t *translator) next() rune {
	c, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return c
}

func (t *translator) skip(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

// until consumes the text up to and including end, and returns what came before it.
func (t *translator) until(end string) (string, error) {
	text, rest, found := strings.Cut(t.rest, end)
	if !found {
		return "", fmt.Errorf("missing %s", end)
	}
	t.rest = rest
	return text, nil
}

// write adds something that cannot be repeated.
func (t *translator) write(text string) {
	t.out, t.atom = append(t.out, text...), noAtom
}

func (t *translator) writeAtom(text string) {
	t.atom = len(t.out)
	t.out = append(t.out, text...)
}

func (t *translator) writeLiteral(c rune) {
	t.spelt = append(t.spelt, spelt{c, len(t.out)})
	t.writeAtom(literal(c))
}

// waive forgets the characters from an offset on, as a match can do without them.
func (t *translator) waive(from int) {
	for len(t.spelt) > 0 && t.spelt[len(t.spelt)-1].at >= from {
		t.spelt = t.spelt[:len(t.spelt)-1]
	}
}

// braces reads {m,n}. Anything else after a brace makes it an ordinary character.
func (t *translator) braces() error {
	body, rest, closed := strings.Cut(t.rest, "}")
	from, to, ranged := strings.Cut(body, ",")
	if !closed || body == "" || strings.Trim(from+to, digits) != "" {
		t.writeLiteral('{')
		return nil
	}
	t.rest = rest
	if !ranged {
		to = from
	}
	low, lowErr := strconv.ParseInt("0"+from, 10, 31)
	high, highErr := strconv.ParseInt("0"+to, 10, 31)
	switch {
	case lowErr != nil || highErr != nil:
		return errors.New("the repeat count is too large")
	case to != "" && low > high:
		return errors.New("the repeat's minimum is above its maximum")
	}
	return t.repeat(fmt.Sprintf("{%d,%s}", low, to), to != "" && low == high)
}

func (t *translator) repeat(text string, fixed bool) error {
	switch {
	case t.atom == noAtom:
		return errors.New("nothing to repeat")
	case t.atom == repeatedAtom:
		return errors.New("a repeat of a repeat")
	case !fixed && slices.ContainsFunc(t.open, func(g group) bool { return g.behind }):
		return errors.New("a lookbehind needs a fixed width")
	case t.skip("?"):
		text += "?"
	case t.skip("+"):
		t.out = slices.Insert(t.out, t.atom, []byte("(?>")...)
		text += ")"
	}
	if text[0] == '*' || text[0] == '?' || strings.HasPrefix(text, "{0,") {
		t.waive(t.atom)
	}
	t.out, t.atom = append(t.out, text...), repeatedAtom
	return nil
}

func (t *translator) openGroup() error {
	if len(t.open) >= maxDepth {
		return errors.New("groups are nested too deeply")
	}
	if !t.skip("?") {
		t.capture()
		return nil
	}
	for _, kind := range []string{":", "=", "!", ">", "<=", "<!"} {
		if t.skip(kind) {
			t.push("(?"+kind, group{behind: kind[0] == '<', negative: strings.HasSuffix(kind, "!")})
			return nil
		}
	}
	switch {
	case t.skip("#"):
		_, err := t.until(")")
		return err
	case t.skip("P<"):
		return t.namedGroup()
	case t.skip("P="):
		name, err := t.until(")")
		if err != nil {
			return err
		}
		return t.backReference(t.names[name])
	case t.skip("("):
		return t.conditional()
	}
	return t.flags()
}

func (t *translator) push(text string, g group) {
	g.start, g.outerVerbose = len(t.out), t.verbose
	t.open = append(t.open, g)
	t.write(text)
}

func (t *translator) capture() {
	t.groups++
	t.push("(", group{number: t.groups})
}

func (t *translator) closeGroup() error {
	if len(t.open) == 0 {
		return errors.New("unbalanced )")
	}
	g := t.open[len(t.open)-1]
	t.open = t.open[:len(t.open)-1]
	if g.negative {
		t.waive(g.start)
	}
	t.out, t.atom, t.verbose = append(t.out, ')'), g.start, g.outerVerbose
	return nil
}

func (t *translator) namedGroup() error {
	name, err := t.until(">")
	if err != nil {
		return err
	}
	foreign := func(c rune) bool { return c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	if name == "" || strings.ContainsAny(name[:1], digits) || strings.ContainsFunc(name, foreign) {
		return fmt.Errorf("bad group name %q", name)
	}
	if t.names[name] != 0 {
		return fmt.Errorf("group name %q is used twice", name)
	}
	t.capture()
	t.names[name] = t.groups
	return nil
}

func (t *translator) backReference(number int) error {
	if number < 1 || number > t.groups || slices.ContainsFunc(t.open, func(g group) bool { return g.number == number }) {
		return errors.New("reference to a group that is unknown or still open")
	}
	t.writeAtom(fmt.Sprintf(`\k<%d>`, number))
	return nil
}

func (t *translator) conditional() error {
	name, err := t.until(")")
	if err != nil {
		return err
	}
	number, err := strconv.Atoi(name)
	if err != nil {
		number = t.names[name]
	}
	if number < 1 {
		return fmt.Errorf("unknown group %q", name)
	}
	t.push(fmt.Sprintf("(?(%d)", number), group{})
	return nil
}

// flags reads the rest of (?i) or (?i-s:.
func (t *translator) flags() error {
	end := strings.IndexAny(t.rest, ":)")
	if end < 1 {
		return errors.New("unknown (? extension")
	}
	on, off, negated := strings.Cut(t.rest[:end], "-")
	scoped := t.rest[end] == ':'
	t.rest = t.rest[end+1:]
	if strings.Trim(on, "aimsux") != "" || strings.Trim(off, "imsx") != "" || negated && (off == "" || !scoped) {
		return errors.New("unknown (? extension")
	}
	// Verbose text is stripped here; a and u differ only outside ASCII, where no version lies.
	kept := strings.NewReplacer("a", "", "u", "", "x", "").Replace
	switch {
	case scoped:
		t.push("(?"+strings.TrimSuffix(kept(on)+"-"+kept(off), "-")+":", group{})
	case !onlyFlags(string(t.out)):
		return errors.New("flags for the whole pattern must come first")
	case kept(on) != "":
		t.write("(?" + kept(on) + ")")
	}
	t.verbose = (t.verbose || strings.Contains(on, "x")) && !strings.Contains(off, "x")
	return nil
}

// onlyFlags reports whether the output so far holds nothing but groups such as (?i).
func onlyFlags(out string) bool {
	for out != "" {
		flags, rest, closed := strings.Cut(out, ")")
		if !closed || strings.TrimRight(flags, "ims") != "(?" {
			return false
		}
		out = rest
	}
	return true
}
