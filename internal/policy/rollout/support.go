package rollout

import (
	"strings"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/version"
	"drover/internal/lib/yaml11"
)

// EndOfLife is when the support of a minor ends.
type EndOfLife struct {
	Minor version.Minor
	At    time.Time
}

// ParseEndsOfLife reads the endOfLife field of a rule or a fleet file.
func ParseEndsOfLife(file string, node *yaml11.Node) (ends []EndOfLife, mistakes problem.List) {
	if node.IsNull() {
		return nil, nil
	}
	if len(node.Entries) == 0 {
		return nil, problem.List{problem.New(problem.Pos{File: file, Line: node.Line}, "", `endOfLife takes minors and their dates, such as {"4.18": 2026-08-25}`)}
	}
	for _, entry := range node.Entries {
		minor, isMinor := version.ParseMinor(strings.TrimPrefix(entry.Key, "v"))
		at, err := yaml11.ParseTime(strings.TrimSpace(entry.Value.Text), time.UTC)
		if !isMinor || err != nil {
			mistakes = append(mistakes, problem.New(problem.Pos{File: file, Line: entry.Line}, "",
				`endOfLife: %q needs to be a minor with a date, such as "4.18": 2026-08-25`, entry.Key))
			continue
		}
		ends = append(ends, EndOfLife{Minor: minor, At: at.UTC()})
	}
	return ends, mistakes
}
