package rules

import (
	"cmp"
	"strings"
	"time"

	"drover/internal/lib/version"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/brake"
	"drover/internal/policy/rollout"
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

func (p *parser) endsOfLife(node *yaml11.Node) []rollout.EndOfLife {
	ends, mistakes := rollout.ParseEndsOfLife(p.file, node)
	p.mistakes = append(p.mistakes, mistakes...)
	return ends
}
