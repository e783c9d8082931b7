package desired

import (
	"fmt"
	"strings"
	"testing"

	"drover/internal/lib/problem"
	"drover/internal/policy/rollout"
)

// readBlocks returns how many patterns of a file's list are kept, and the problems.
func readBlocks(p *Parser, patterns ...string) (int, problem.List) {
	items := make([]text, len(patterns))
	for i, pattern := range patterns {
		items[i].Value = pattern
	}
	r := &report{}
	return len(p.blocks(r, "blockedVersions", items)), r.problems
}

func TestPatternThatCannotBeMeantIsRefused(t *testing.T) {
	for want, patterns := range map[string][]string{
		"write [0-9] for [[:digit:]]": {`^4\.18\.[[:digit:]]+$`, `4\.[:digit:]`},
		"write .* where a shell":      {`*-rc*`},
		"leave the quotes out":        {`"4.18.1"`, `'^4\.18\.'`, `“4.18.1”`},
		"with one backslash":          {`^4\\.18\\.`},
		"as a backspace":              {"4.18.1\b"},
		"cannot compare":              {`>=4.18`, `< 4.19.0`, `~4.18`, `!4.18.1`},
		"a choice as (18|19)":         {`^4\.18\.\d{1`, `2}$`, `4\.{18|19}`},
		"an item of its own":          {`4.18.1,4.18.2`, `4.18.1 4.18.2`, `4.18.1| 4.18.2`, `4\.(18,19)`, `4.18.1;4.18.2`},
		`"\u200b", which no version`:  {"4.18.1\u200b"},
		"without slashes":             {`/^4\.18\./`, `/rc/i`},
		"counts for no add-on":        {`(logging|metrics)/2`, `logging\/2`, `.*/2\.`},
		"matches one digit":           {`4\.18\.[10-15]$`, `4\.18\.[1-12]`, `4\.[17|18]\.`, `4\.[9,10]\.`},
		"has a prefix":                {`v4.18.1`, `^v4\.18\.`, `openshift-v4.18.1`, `^logging/v2\.`, `4.17.1|v4.18.1`},
		"names a channel":             {`stable-4.18`},
		"not as any number":           {`4.18.x`, `^4\.18\.z$`, `4.y.z`, `logging/2.X`},
		"each has three numbers":      {`^4\.18$`, `^4.18$`, `^4$`, `^4\.18\.$`, `^4\.18\.*$`, `logging/2$`},
	} {
		for _, pattern := range patterns {
			kept, problems := readBlocks(NewParser(), pattern, "-rc")
			if kept != 1 || !problems.Failed() || !strings.Contains(problems.Text(), want) {
				t.Errorf("%s: kept %d, said %q, want %q", pattern, kept, problems.Text(), want)
			}
		}
	}
}

func TestDoubtfulPatternCountsWithAWarning(t *testing.T) {
	for pattern, want := range map[string]string{
		`4\.18$`:        "the end of a version",
		`4.18+`:         `"or later"`,
		`4.18.2*`:       "unlike in a shell",
		`4.18.2?`:       "unlike in a shell",
		`4.18.1-4.18.5`: "not a range",
		`4.18.1|`:       "blocks every version",
	} {
		kept, problems := readBlocks(NewParser(), pattern)
		if kept != 1 || problems.Failed() || !strings.Contains(problems.Text(), want) {
			t.Errorf("%s: kept %d, said %q, want %q", pattern, kept, problems.Text(), want)
		}
	}
}

func TestSoundPatternsDrawNoRemark(t *testing.T) {
	for _, pattern := range []string{
		`4.16.1`, `^4\.18\.12?$`, `4.18`, `4.18.*`, `^4.18.*$`, `^4\.17\..*$`, `^4\.1[78]\.\d$`, `^4\.17\.(?!12$)`, `^.*-rc\..*$`, `-(rc|ec)\.`, `.*`,
		`^4\.18\.\d{1,2}$`, `^4\.18\.[1,2]$`, `^4\.1[7|8]\.`, `\.[02-9]$`, `\.[0-57]$`, `^v?4\.18\.`, `^4\.18\.1 ?$`, `(?x) ^4 \. 18 \.`,
		`^(?!.*/)4`, `^logging/2\..*`, `metrics/1\.10`, `^cert_manager-2/`, `v2/1\.`, `^4\.18\.1\+build`, `.*|drover-edit-in-progress`,
	} {
		if kept, problems := readBlocks(NewParser(), pattern); kept != 1 || problems != nil {
			t.Errorf("%s: kept %d, said %q", pattern, kept, problems.Text())
		}
	}
}

func TestLabelNamesThePatternThatItsCommaCuts(t *testing.T) {
	for _, pattern := range []string{`^4\.18\.\d{1,2}$`, `^4\.\d{2,}\.\d{,2}`, `^4\.1[7,8]\.`, `^4\.(17, 18)\.`} {
		written := `blocked-versions=^4\.(1|2)\., ` + pattern + `,^4\.[34]\.(1)`
		org := ParseOrgLabels("shop", labels(written))
		policy, problems := NewParser().ClusterPolicy("a", validLabels("sector", written), rollout.Settings{})
		for _, found := range []problem.List{org.Problems, problems} {
			if len(found.Errors()) != 1 || !strings.Contains(found.Text(), "`"+pattern+"` is cut at the comma") {
				t.Errorf("%s: said %q", pattern, found.Text())
			}
		}
		equal(t, fmt.Sprint(policy.Blocked), `[^4\.(1|2)\. ^4\.[34]\.(1)]`)
	}
}

func numbered(format string, count int) []string {
	patterns := make([]string, count)
	for i := range patterns {
		patterns[i] = fmt.Sprintf(format, i)
	}
	return patterns
}

func TestTooManyPatternsAreRefusedUncompiled(t *testing.T) {
	patterns := numbered(`^4\.18\.%d$`, maxPatterns+1)
	kept, problems := readBlocks(NewParser(), patterns[:maxPatterns]...)
	equal(t, kept, maxPatterns)
	equal(t, problems, nil)

	p := NewParser()
	_, inFile := readBlocks(p, patterns...)
	_, inLabel := p.ClusterPolicy("a", validLabels("sector", "blocked-versions="+strings.Join(patterns, ",")), rollout.Settings{})
	for _, found := range []problem.List{inFile, inLabel} {
		if len(found.Errors()) != 1 || !strings.Contains(found.Text(), "more than 1000 patterns") {
			t.Errorf("said %.200q", found.Text())
		}
	}
	equal(t, len(p.patterns), 0)
}

func TestPatternsOfOneOrganizationHaveATotalLimit(t *testing.T) {
	p, patterns := NewParser(), numbered("%04d(?#"+strings.Repeat("x", 4088)+")", maxPatternBytes/4096+1)
	kept, problems := readBlocks(p, patterns...)
	equal(t, kept, len(patterns)-1)
	equal(t, problems.Errors().Text(), "blockedVersions: the different patterns of all clusters come to more than 256 KiB")

	_, problems = readBlocks(p, patterns[0])
	equal(t, problems, nil)
	_, problems = readBlocks(p.forOrg(), "-rc")
	equal(t, problems, nil)
}
