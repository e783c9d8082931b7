package yaml11

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// maxNumberLength keeps arithmetic on huge numbers cheap. Python stops at the same length.
const maxNumberLength = 4300

var (
	intPattern = regexp.MustCompile(`^[-+]?(0b_*[01][01_]*|0x_*[0-9a-fA-F][0-9a-fA-F_]*|0[0-7_]*|[1-9][0-9_]*(:[0-5]?[0-9])*)$`)

	floatPattern = regexp.MustCompile(`^(([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?` +
		`|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

// plainKind returns what a scalar without quotes or tag stands for.
func plainKind(text string) Kind {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null
	}
	if _, ok := parseBool(text); ok {
		return Bool
	}
	switch {
	case strings.IndexByte("+-.0123456789", text[0]) < 0:
		return String
	case intPattern.MatchString(text):
		return Int
	case floatPattern.MatchString(text):
		return Float
	}
	return String
}

func parseBool(text string) (value, ok bool) {
	switch text {
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return true, true
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return false, true
	}
	return false, false
}

// unsigned strips a number of its sign and underscores.
func unsigned(text string) (digits string, negative bool) {
	return strings.TrimLeft(strings.ReplaceAll(text, "_", ""), "+-"), strings.HasPrefix(text, "-")
}

// intValue returns the value of an Int's text, as int64 if it fits.
func intValue(text string) any {
	digits, negative := unsigned(text)
	base := 0 // Go's prefixes for bases 2, 8 and 16 are YAML's.
	if strings.Contains(digits, ":") {
		base = 10
	}
	total := new(big.Int)
	for part := range strings.SplitSeq(digits, ":") {
		if value, ok := new(big.Int).SetString(part, base); ok {
			total.Mul(total, big.NewInt(60)).Add(total, value)
		}
	}
	if negative {
		total.Neg(total)
	}
	if total.IsInt64() {
		return total.Int64()
	}
	return total
}

// floatValue returns the value of a Float's text.
func floatValue(text string) float64 {
	digits, negative := unsigned(strings.ToLower(text))
	total := 0.0
	switch digits {
	case ".nan":
		return math.NaN()
	case ".inf":
		total = math.Inf(1)
	default:
		for part := range strings.SplitSeq(digits, ":") {
			value, _ := strconv.ParseFloat(part, 64) // Out of range gives infinity, as in Python.
			total = total*60 + value
		}
	}
	if negative {
		return -total
	}
	return total
}
