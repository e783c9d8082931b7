package rules

import (
	"cmp"
	"strings"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/version"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/brake"
)

type writtenTarget struct {
	Version text `yaml:"version,required"`
	By      text `yaml:"by"`
}

func (p *parser) target(located yaml11.Located[writtenTarget], zone *time.Location) brake.Target {
	w := located.Value
	if !w.Version.Set {
		return brake.Target{}
	}
	goal, err := version.ParseGoal(w.Version.Value)
	if err != nil {
		p.fail(w.Version.Pos, "target.version: %v", err)
	}
	by := strings.TrimSpace(w.By.Value)
	target := brake.Target{Goal: goal, ByEndOfLife: by == "end-of-life", Source: w.Version.Pos.Where()}
	if w.By.Set && !target.ByEndOfLife {
		at, err := yaml11.ParseTime(by, cmp.Or(zone, time.UTC))
		if err != nil {
			p.fail(w.By.Pos, "target.by is %q, and must be a date such as 2027-06-30, or end-of-life", by)
		}
		target.By = at.UTC()
	}
	return target
}

func (p *parser) updateGraph(w text) string {
	place := strings.TrimSpace(w.Value)
	switch {
	case strings.Contains(place, "://"):
		return p.address(w)
	case w.Set && place == "":
		p.fail(w.Pos, "updateGraph needs the address of an update service, or a folder of graphs")
	}
	return place
}

func (p *parser) endsOfLife(node *yaml11.Node) (ends []brake.EndOfLife) {
	if node.IsNull() {
		return nil
	}
	if len(node.Entries) == 0 {
		p.fail(problem.Pos{File: p.file, Line: node.Line}, `endOfLife takes minors and their dates, such as {"4.18": 2026-08-25}`)
	}
	for _, entry := range node.Entries {
		minor, isMinor := version.ParseMinor(strings.TrimPrefix(entry.Key, "v"))
		at, err := yaml11.ParseTime(strings.TrimSpace(entry.Value.Text), time.UTC)
		if !isMinor || err != nil {
			p.fail(problem.Pos{File: p.file, Line: entry.Line}, `endOfLife: %q needs to be a minor with a date, such as "4.18": 2026-08-25`, entry.Key)
		}
		ends = append(ends, brake.EndOfLife{Minor: minor, At: at.UTC()})
	}
	return ends
}
