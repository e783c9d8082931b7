package pyregex

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	categories  = "dDsSwW"
	octalDigits = "01234567"
)

// literal spells c so that it means itself, in a class or outside.
func literal(c rune) string {
	if c > 0xffff || unicode.IsLetter(c) || unicode.IsDigit(c) {
		return string(c)
	}
	return fmt.Sprintf(`\u%04x`, c)
}

// leading counts the characters of set that start text, up to limit.
func leading(text, set string, limit int) int {
	return min(len(text)-len(strings.TrimLeft(text, set)), limit)
}

// escape reads what follows a backslash outside a class.
func (t *translator) escape() error {
	switch {
	case t.skip("Z"):
		t.write(`\z`)
	case leading(t.rest, "AbB", 1) == 1:
		t.write(`\` + string(t.next()))
	case leading(t.rest, categories, 1) == 1:
		t.writeAtom(`\` + string(t.next()))
	case leading(t.rest, digits[1:], 1) == 1 && leading(t.rest, octalDigits, 3) < 3:
		number := 0
		for range leading(t.rest, digits, 2) {
			number = number*10 + int(t.next()-'0')
		}
		return t.backReference(number)
	default:
		c, err := t.escapedCharacter()
		t.writeLiteral(c)
		return err
	}
	return nil
}

func (t *translator) escapedCharacter() (rune, error) {
	if t.rest == "" {
		return 0, errors.New(`nothing after \`)
	}
	if n := leading(t.rest, octalDigits, 3); n > 0 {
		return t.code(n, 8, 0xff)
	}
	c := t.next()
	if i := strings.IndexRune("abfnrtv", c); i >= 0 {
		return rune("\a\b\f\n\r\t\v"[i]), nil
	}
	if i := strings.IndexRune("xuU", c); i >= 0 {
		return t.code(2<<i, 16, unicode.MaxRune)
	}
	if c < utf8.RuneSelf && (unicode.IsLetter(c) || unicode.IsDigit(c)) {
		return 0, fmt.Errorf(`bad escape \%c`, c)
	}
	return c, nil
}

// code reads a character that is given as a number of so many digits.
func (t *translator) code(length, base int, highest uint64) (rune, error) {
	n, err := strconv.ParseUint(t.rest[:min(length, len(t.rest))], base, 31)
	if err != nil || len(t.rest) < length || n > highest {
		return 0, errors.New("bad character code")
	}
	t.rest = t.rest[length:]
	return rune(n), nil
}

// posixClasses says what Python has for each class of POSIX.
var posixClasses = map[string]string{
	"alnum": "[A-Za-z0-9]", "alpha": "[A-Za-z]", "ascii": `[\x00-\x7f]`, "blank": `[ \t]`, "cntrl": `[\x00-\x1f\x7f]`,
	"digit": "[0-9]", "graph": "[!-~]", "lower": "[a-z]", "print": "[ -~]", "punct": `[^\sA-Za-z0-9]`,
	"space": `\s`, "upper": "[A-Z]", "word": `\w`, "xdigit": "[0-9A-Fa-f]",
}

var posixName = regexp.MustCompile(`^:\^?([a-z]+):\]`)

// refusePOSIX looks at what follows a bracket. Python reads [[:digit:]] as one of "[:digt" and then "]", which nobody means.
func (t *translator) refusePOSIX() error {
	parts := posixName.FindStringSubmatch(t.rest)
	if parts == nil || posixClasses[parts[1]] == "" {
		return nil
	}
	return fmt.Errorf("there are no POSIX classes in Python's dialect; write %s for [[:%s:]]", posixClasses[parts[1]], parts[1])
}

// class reads the rest of [...]. Python knows no subtraction, so each member is spelled out.
func (t *translator) class() error {
	if err := t.refusePOSIX(); err != nil {
		return err
	}
	var out strings.Builder
	if t.skip("^") {
		out.WriteString("^")
	}
	for first := true; first || !t.skip("]"); first = false {
		text, low, err := t.member()
		if err != nil {
			return err
		}
		out.WriteString(text)
		if strings.HasPrefix(t.rest, "-]") || !t.skip("-") {
			continue
		}
		text, high, err := t.member()
		if err != nil {
			return err
		}
		if low < 0 || high < low {
			return errors.New("bad character range")
		}
		out.WriteString("-" + text)
	}
	t.writeAtom("[" + out.String() + "]")
	return nil
}

// member reads one character of a class, or a category such as \d, for which c is negative.
func (t *translator) member() (text string, c rune, err error) {
	if t.rest == "" {
		return "", 0, errors.New("missing ]")
	}
	c = t.next()
	if c == '[' {
		return literal(c), c, t.refusePOSIX()
	}
	if c != '\\' {
		return literal(c), c, nil
	}
	if leading(t.rest, categories, 1) == 1 {
		return `\` + string(t.next()), -1, nil
	}
	c, err = t.escapedCharacter()
	return literal(c), c, err
}
