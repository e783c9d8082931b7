package desired

import (
	"regexp"
	"strings"

	"drover/internal/lib/pyregex"
	"drover/internal/policy/rollout"
)

const (
	// maxPatterns bounds one list, and maxPatternBytes the different patterns of one parser.
	maxPatterns     = 1000
	maxPatternBytes = 256 << 10
)

// blocks reads a list of blocked versions, without its empty, bad and repeated items.
func (p *Parser) blocks(r *report, name string, items []text) []*pyregex.Pattern {
	if len(items) > maxPatterns {
		r.fail(origin{items[maxPatterns].Pos, name}, "the list has more than %d patterns; let one pattern cover several versions", maxPatterns)
		return nil
	}
	var list []*pyregex.Pattern
	seen := map[string]bool{}
	for _, item := range items {
		at, written := origin{item.Pos, name}, strings.TrimSpace(item.Value)
		if p.takesV {
			written = leadingV.ReplaceAllString(written, "$1$2")
		}
		if written == "" || seen[written] {
			continue
		}
		seen[written] = true
		if !p.makeRoom(written) {
			r.fail(at, "the different patterns of all clusters come to more than %d KiB", maxPatternBytes>>10)
			break
		}
		pattern, err := p.patterns.get(written, compileBlock)
		if err != nil {
			r.fail(at, "%#.200q %v", written, err)
			continue
		}
		if pattern.doubt != "" {
			r.warn(at, "%#.200q %s", written, pattern.doubt)
		}
		list = append(list, pattern.Pattern)
	}
	return list
}

// makeRoom counts a pattern toward the parser's limit, and reports whether it fits.
func (p *Parser) makeRoom(pattern string) bool {
	if _, known := p.patterns[pattern]; known {
		return true
	}
	if p.patternBytes+len(pattern) > maxPatternBytes {
		return false
	}
	p.patternBytes += len(pattern)
	return true
}

// cutAtComma finds a pattern with a comma inside a repeat, a class or a group.
var cutAtComma = regexp.MustCompile(`(?:[^,]*(?:\{[^{}]*,[^{}]*\}|\[[^\[\]]*,[^\[\]]*\]|\([^()]*,[^()]*\)))+[^,]*`)

// labelBlocks is blocks for the value of a label.
func (p *Parser) labelBlocks(r *report, value string) []*pyregex.Pattern {
	at := label(rollout.LabelBlockedVersions)
	if strings.Contains(value, ",") {
		for _, pattern := range cutAtComma.FindAllString(value, maxPatterns) {
			r.fail(at, `%#.200q is cut at the comma, which ends a pattern in a label; write \d{1,2} as \d\d?, [1,2] as [12], and (1,2) as (1|2)`,
				strings.TrimSpace(pattern))
		}
		value = cutAtComma.ReplaceAllString(value, "")
	}
	var items []text
	for item := range strings.SplitSeq(value, ",") {
		// One item past the limit is enough to be refused.
		if item != "" && len(items) <= maxPatterns {
			items = append(items, text{Value: item})
		}
	}
	return p.blocks(r, at.name, items)
}

var leadingV = regexp.MustCompile(`^(\^?)v\??(\d)`)
