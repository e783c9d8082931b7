package desired

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"drover/internal/lib/problem"
	"drover/internal/lib/pyregex"
)

// blockPattern is the pattern of a blocked version.
type blockPattern struct {
	*pyregex.Pattern
	// doubt says how it may differ from what its author meant.
	doubt string
}

// compileBlock refuses a pattern that is legal but cannot block what it seems to, since that brake would be off unseen.
// Its errors and doubts continue a sentence that starts with the pattern.
func compileBlock(text string) (blockPattern, error) {
	pattern, err := pyregex.Compile(text)
	switch {
	case err != nil && strings.HasPrefix(text, "*"):
		return blockPattern{}, fmt.Errorf("is not a regular expression: %w; write .* where a shell has *", err)
	case err != nil:
		return blockPattern{}, fmt.Errorf("is not a regular expression: %w", err)
	}
	for _, mistake := range []string{foreignCharacter(pattern), misplacedSlash(pattern), classOfNumbers(text), firstSlip(text, mistakes)} {
		if mistake != "" {
			return blockPattern{}, errors.New(mistake)
		}
	}
	return blockPattern{pattern, firstSlip(text, doubts)}, nil
}

// foreign is a character that is neither in a version nor in an add-on's name and its slash.
var foreign = regexp.MustCompile(`[^0-9A-Za-z.+_/-]`)

func foreignCharacter(p *pyregex.Pattern) string {
	char := foreign.FindString(p.Literals())
	if char == "" {
		return ""
	}
	remedy := "remove it"
	switch {
	case strings.ContainsAny(char, "\"'`"+problem.CurlyQuotes):
		remedy = "leave the quotes out"
	case char == `\`:
		remedy = `write \. with one backslash`
	case char == "\b":
		remedy = `put the pattern in single quotes, as YAML reads "\b" as a backspace`
	case strings.ContainsAny(char, "<>=~!"):
		remedy = `a pattern cannot compare versions, so name them, as in ^4\.(18|19)\.`
	case strings.ContainsAny(char, "{}"):
		remedy = `write a repeat as \d{2}, and a choice as (18|19)`
	case strings.ContainsAny(char, ",; \t\n"):
		remedy = "give each pattern an item of its own, or join them with | alone"
	}
	return fmt.Sprintf("asks for %+q, which no version has; %s", char, remedy)
}

// addonPrefix is how a pattern must start to count for an add-on.
var addonPrefix = regexp.MustCompile(`^\^?[\w.-]+/`)

func misplacedSlash(p *pyregex.Pattern) string {
	switch text := p.String(); {
	case !strings.Contains(p.Literals(), "/") || addonPrefix.MatchString(text):
		return ""
	case strings.HasPrefix(text, "/"):
		return "asks for a slash, which no version has; write the pattern without slashes around it"
	}
	return `counts for no add-on; start it with one add-on's plain name and a slash, as in ^logging/2\.`
}

var (
	numberRange = regexp.MustCompile(`\[(\d+)-([1-9]\d+)\]`)
	numberList  = regexp.MustCompile(`\[(?:\d+ *[,|] *)+\d+\]`)
	longNumber  = regexp.MustCompile(`\d\d`)
)

// classOfNumbers finds [10-15] and [17|18], each of which stands for one digit.
func classOfNumbers(text string) string {
	const mistake = "has %s, which matches one digit, not a number; write numbers as (17|18) or 1[0-5]"
	for _, class := range numberList.FindAllString(text, -1) {
		if longNumber.MatchString(class) {
			return fmt.Sprintf(mistake, class)
		}
	}
	for _, parts := range numberRange.FindAllStringSubmatch(text, -1) {
		if repeatsADigit(parts[1], parts[2]) {
			return fmt.Sprintf(mistake, parts[0])
		}
	}
	return ""
}

// repeatsADigit tells [10-15] and [1-12] from [0-57]: whoever means the class [from-to] names no digit twice.
func repeatsADigit(from, to string) bool {
	last := len(from) - 1
	if from[last] == to[0] {
		return true
	}
	digits := from[:last] + to[1:]
	for digit := from[last]; digit <= to[0]; digit++ {
		digits += string(rune(digit))
	}
	for i, digit := range digits {
		if strings.ContainsRune(digits[:i], digit) {
			return true
		}
	}
	return false
}

// A slip is a habit from another notation: its shape, and what to tell its author.
type slip struct {
	shape *regexp.Regexp
	text  string
}

// The parts of shapes, which are matched against the text of a pattern.
const (
	addonShape = `(?:[\w.-]+/)`
	startShape = `^\^?` + addonShape + `?`
	dotShape   = `(?:\\?\.)`
	minorShape = `\d+` + dotShape + `\d+`
)

var mistakes = []slip{
	{
		regexp.MustCompile(startShape + `(?:\.\*)?(?:openshift-v?|[vV])\d+` + dotShape),
		`has a prefix, which no version has; start with the number, as in ^4\.18\.`,
	},
	{
		regexp.MustCompile(startShape + `(?:stable|fast|candidate|eus)-\d+` + dotShape),
		`names a channel, but patterns match versions; write a whole minor as in ^4\.18\.`,
	},
	{
		regexp.MustCompile(startShape + `\d+(?:` + dotShape + `\d+)?(?:` + dotShape + `[xyzXYZ])+\$?$`),
		`takes its letter as a letter, not as any number; write a whole minor as in ^4\.18\.`,
	},
	{
		regexp.MustCompile(`^(?:\^|\^?` + addonShape + `)\d+(?:` + dotShape + `\d+)?(?:\\\.\*|` + dotShape + `)?\$$`),
		`matches no version, as each has three numbers; write a whole minor as in ^4\.18\.`,
	},
}

var doubts = []slip{
	{
		regexp.MustCompile(`^` + minorShape + `\$$`),
		`matches the end of a version, not a minor; write a whole minor as in ^4\.18\.`,
	},
	{
		regexp.MustCompile(startShape + minorShape + `(?:` + dotShape + `\d+)?\+\$?$`),
		`repeats its last digit, and does not mean "or later"; name the versions, as in ^4\.(18|19)\.`,
	},
	{
		regexp.MustCompile(startShape + minorShape + `(?:` + dotShape + `\d+)?\*\$?$|^\d+\.\d+(?:\.\d+)?\?$`),
		`makes its last digit optional, unlike in a shell; write \d for any digit`,
	},
	{
		regexp.MustCompile(startShape + minorShape + dotShape + `\d+-` + minorShape + dotShape + `\d+\$?$`),
		`is one version with a hyphen, not a range; write a range as in ^4\.18\.[1-5]$`,
	},
	{
		regexp.MustCompile(`^$`),
		`has an empty alternative, so it blocks every version; remove the spare |`,
	},
}

// firstSlip looks at each alternative of a pattern, where those can be told apart without parsing it.
func firstSlip(text string, slips []slip) string {
	alternatives := []string{text}
	if !strings.ContainsAny(text, "([") {
		alternatives = strings.Split(text, "|")
	}
	for _, alternative := range alternatives {
		for _, s := range slips {
			if s.shape.MatchString(alternative) {
				return s.text
			}
		}
	}
	return ""
}
