package prometheus

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	// placeholder finds what looks like one. $1 and a closing $ are a pattern's.
	placeholder = regexp.MustCompile(`\$\{?[A-Za-z_]\w*`)
	// token finds what Fill must tell apart: a comment, a string of each kind, a regular expression's operator, and a placeholder in none of them.
	token = regexp.MustCompile(`#[^\r\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|` + "`[^`]*`" + `|[=!]~|` + placeholder.String())
)

// Fill replaces each $name in the strings of a query, so that the value stays text whatever it holds.
// In the pattern of =~ or !~ it matches only itself.
func Fill(query string, value func(name string) (string, error)) (string, error) {
	var out strings.Builder
	done, inPattern := 0, false
	for _, at := range token.FindAllStringIndex(query, -1) {
		between, text := query[done:at[0]], query[at[0]:at[1]]
		inPattern = inPattern && strings.TrimSpace(between) == ""
		switch text[0] {
		case '#':
		case '=', '!':
			inPattern = true
		case '$':
			return "", fmt.Errorf(`%s must stand between quotes, as in {label="%[1]s"}`, text)
		default:
			filled, err := fillString(text, inPattern, value)
			if err != nil {
				return "", err
			}
			text, inPattern = filled, false
		}
		out.WriteString(between + text)
		done = at[1]
	}
	return out.String() + query[done:], nil
}

func fillString(literal string, isPattern bool, value func(name string) (string, error)) (string, error) {
	if literal[0] == '`' && placeholder.MatchString(literal) {
		// Nothing can be escaped between backticks.
		literal = strconv.Quote(literal[1 : len(literal)-1])
	}
	var failure error
	filled := placeholder.ReplaceAllStringFunc(literal, func(name string) string {
		text, err := value(name)
		if err != nil {
			failure = err
		}
		if isPattern {
			text = regexp.QuoteMeta(text)
		}
		// PromQL takes Go's escapes. That of a single quote by its number is good in both kinds of string.
		text = strconv.Quote(text)
		text = strings.ReplaceAll(text[1:len(text)-1], `'`, `\x27`)
		if literal[0] == '\'' {
			return strings.ReplaceAll(text, `\"`, `"`)
		}
		return text
	})
	return filled, failure
}
