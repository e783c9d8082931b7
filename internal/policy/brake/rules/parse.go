package rules

import (
	"strings"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/brake"
)

type (
	text     = yaml11.Located[string]
	duration = yaml11.Located[time.Duration]
	number   = yaml11.Located[int]
)

type file struct {
	Schema      string         `yaml:"$schema"`
	Name        string         `yaml:"name"`
	Description string         `yaml:"description"`
	Labels      *yaml11.Node   `yaml:"labels"`
	Rules       []*yaml11.Node `yaml:"rules,required"`
}

// written is a rule as its file has it.
type written struct {
	Name        string       `yaml:"name"`
	Description string       `yaml:"description"`
	Match       *yaml11.Node `yaml:"match"`
	Timezone    text         `yaml:"timezone"`
	NodePools   text         `yaml:"nodePools"`
	Withdraw    text         `yaml:"withdraw"`
	StuckAfter  duration     `yaml:"stuckAfter"`
	Soak        struct {
		MinAge           duration `yaml:"minAge"`
		MinClusters      number   `yaml:"minClusters"`
		MaxGap           duration `yaml:"maxGap"`
		RequireTelemetry bool     `yaml:"requireTelemetry"`
		RequireHealthy   bool     `yaml:"requireHealthy"`
		Stay             bool     `yaml:"stay"`
		StayFor          duration `yaml:"stayFor"`
	} `yaml:"soak"`
	Halt struct {
		Failures        number   `yaml:"failures"`
		UnhealthyWithin duration `yaml:"unhealthyWithin"`
		UnhealthyFor    duration `yaml:"unhealthyFor"`
	} `yaml:"halt"`
	Approval         yaml11.Located[writtenApproval] `yaml:"approval"`
	Window           duration                        `yaml:"window"`
	ExpectedDuration duration                        `yaml:"expectedDuration"`
	Preflight        *yaml11.Node                    `yaml:"preflight"`
	Checks           []yaml11.Located[writtenCheck]  `yaml:"checks"`
	Target           yaml11.Located[writtenTarget]   `yaml:"target"`
	UpdateGraph      text                            `yaml:"updateGraph"`
	EndOfLife        *yaml11.Node                    `yaml:"endOfLife"`
	AcceptRisks      []text                          `yaml:"acceptRisks"`
	Notify           *yaml11.Node                    `yaml:"notify"`
	Freezes          []yaml11.Located[writtenFreeze] `yaml:"freezes"`
}

type writtenFreeze struct {
	From   text       `yaml:"from,required"`
	Until  text       `yaml:"until,required"`
	Reason string     `yaml:"reason"`
	Only   text       `yaml:"only"`
	Covers brake.Jobs `yaml:"covers"`
}

// parser gathers the mistakes of one rule.
type parser struct {
	file     string
	mistakes problem.List
}

func (p *parser) fail(at problem.Pos, format string, args ...any) {
	p.mistakes = append(p.mistakes, problem.New(at, "", format, args...))
}

// parse returns a rule with its mistakes. Where its match has one, it matches everything.
func parse(node *yaml11.Node, file string) (brake.Rule, problem.List) {
	p := parser{file: file}
	rule := brake.Rule{Source: problem.Pos{File: file, Line: node.Line}}
	rule.Match = p.selector(node.Get("match"))
	if len(p.mistakes) > 0 {
		rule.Match = brake.Selector{}
	}
	var w written
	p.mistakes = append(p.mistakes, yaml11.Decode(node, &w, yaml11.Options{File: file, Strict: true})...)
	p.blanks(node)
	rule.Limits = p.limits(w)
	rule.Preflight, rule.SkipPreflight = p.preflight(w.Preflight)
	rule.Checks, rule.Routes = p.checks(w.Checks), p.routes(w.Notify)
	rule.Target, rule.UpdateGraph, rule.EndsOfLife = p.target(w.Target, rule.Zone), p.updateGraph(w.UpdateGraph), p.endsOfLife(w.EndOfLife)
	if rule.Match.ForDelivery() && (rule.Limits != brake.Limits{Zone: rule.Zone} || len(rule.Checks)+len(rule.Routes) > 0 || w.Target.Set || w.UpdateGraph.Set) {
		p.fail(rule.Source, "a rule by environment or saas file takes only freezes and a timezone")
		rule.Match.Environments, rule.Match.SaasFiles = nil, nil
	}
	for _, risk := range w.AcceptRisks {
		name := strings.TrimSpace(risk.Value)
		if name == "" || strings.ContainsAny(name, "*, ") {
			p.fail(risk.Pos, "acceptRisks takes the whole name of each risk, as an item of its own")
		}
		rule.AcceptRisks = append(rule.AcceptRisks, name)
	}
	for _, f := range w.Freezes {
		rule.Freezes = append(rule.Freezes, p.freeze(f, rule.Zone, rule.Match))
	}
	return rule, p.mistakes.Sorted()
}

// blanks refuses a key with no value, which is a brake that someone meant to set.
func (p *parser) blanks(node *yaml11.Node) {
	for _, entry := range node.Entries {
		switch {
		case !entry.Value.IsNull():
			p.blanksWithin(entry.Key, entry.Value)
		case entry.Key != "freezes":
			p.fail(problem.Pos{File: p.file, Line: entry.Line}, "%s has no value; give it one or remove it", entry.Key)
		}
	}
}

func (p *parser) blanksWithin(key string, value *yaml11.Node) {
	switch key {
	case "soak", "halt", "target", "approval", "preflight", "prometheus", "webhook":
		p.blanks(value)
	case "checks":
		for _, item := range value.Items {
			p.blanks(item)
		}
	}
}

// ParseSelector reads a match as rules have it, for other files.
func ParseSelector(file string, node *yaml11.Node) (brake.Selector, problem.List) {
	p := parser{file: file}
	selector := p.selector(node)
	return selector, p.mistakes
}

func (p *parser) selector(node *yaml11.Node) brake.Selector {
	var match struct {
		Org         *yaml11.Node `yaml:"org"`
		Sector      *yaml11.Node `yaml:"sector"`
		Workload    *yaml11.Node `yaml:"workload"`
		Cluster     *yaml11.Node `yaml:"cluster"`
		Environment *yaml11.Node `yaml:"environment"`
		SaasFile    *yaml11.Node `yaml:"saasFile"`
	}
	for _, mistake := range yaml11.Decode(node, &match, yaml11.Options{File: p.file, Strict: true}) {
		p.fail(mistake.Pos, "match: %s", mistake.Message)
	}
	return brake.Selector{
		Orgs: p.names(node, "org"), Sectors: p.names(node, "sector"), Workloads: p.names(node, "workload"), Clusters: p.names(node, "cluster"),
		Environments: p.names(node, "environment"), SaasFiles: p.names(node, "saasFile"),
	}
}

// names reads a name or a list of them. As in labels, commas part names too.
func (p *parser) names(match *yaml11.Node, key string) (names []string) {
	entry, given := match.Entry(key)
	if !given {
		return nil
	}
	items := []*yaml11.Node{entry.Value}
	if !entry.Value.IsNull() && len(entry.Value.Items) > 0 {
		items = entry.Value.Items
	}
	for _, item := range items {
		list := ""
		if item.IsScalar() {
			list = item.Text
		}
		for name := range strings.SplitSeq(list, ",") {
			name = strings.TrimSpace(name)
			if name == "" || strings.Contains(name, "*") {
				p.fail(problem.Pos{File: p.file, Line: entry.Line}, "match.%s takes a whole name or a list of names; leave it out to match all", key)
			}
			names = append(names, name)
		}
	}
	return names
}

func (p *parser) limits(w written) brake.Limits {
	if w.Halt.UnhealthyFor.Set && !w.Halt.UnhealthyWithin.Set {
		p.fail(w.Halt.UnhealthyFor.Pos, "halt.unhealthyFor needs halt.unhealthyWithin")
	}
	return brake.Limits{
		Zone:              p.zone(w.Timezone),
		PoolsKeepSchedule: p.choice("nodePools", w.NodePools, "follow", "schedule"),
		WithdrawAny:       p.choice("withdraw", w.Withdraw, "own", "any"),
		StuckAfter:        positive(p, "stuckAfter", w.StuckAfter),
		Approvals:         p.approvals(w.Approval),
		Window:            positive(p, "window", w.Window),
		ExpectedDuration:  positive(p, "expectedDuration", w.ExpectedDuration),
		Soak: brake.Soak{
			MinAge: notNegative(p, "soak.minAge", w.Soak.MinAge), MinClusters: notNegative(p, "soak.minClusters", w.Soak.MinClusters),
			Watch:          brake.Watch{MaxGap: positive(p, "soak.maxGap", w.Soak.MaxGap), RequireTelemetry: w.Soak.RequireTelemetry},
			RequireHealthy: w.Soak.RequireHealthy, Stay: w.Soak.Stay, StayFor: notNegative(p, "soak.stayFor", w.Soak.StayFor),
		},
		Halt: brake.Halting{
			Failures:        positive(p, "halt.failures", w.Halt.Failures),
			UnhealthyWithin: positive(p, "halt.unhealthyWithin", w.Halt.UnhealthyWithin),
			UnhealthyFor:    positive(p, "halt.unhealthyFor", w.Halt.UnhealthyFor),
		},
	}
}

func positive[T int | time.Duration](p *parser, field string, v yaml11.Located[T]) T {
	if v.Set && v.Value <= 0 {
		p.fail(v.Pos, "%s must be more than 0", field)
	}
	return v.Value
}

func notNegative[T int | time.Duration](p *parser, field string, v yaml11.Located[T]) T {
	if v.Value < 0 {
		p.fail(v.Pos, "%s cannot be negative", field)
	}
	return v.Value
}

// choice reports whether a field has the word that is not its default.
func (p *parser) choice(field string, v text, usual, other string) bool {
	word := strings.TrimSpace(v.Value)
	if v.Set && word != usual && word != other {
		p.fail(v.Pos, "%s is %q, and must be %s or %s", field, v.Value, usual, other)
	}
	return word == other
}

func (p *parser) zone(v text) *time.Location {
	if !v.Set {
		return nil
	}
	name := strings.TrimSpace(v.Value)
	zone, err := time.LoadLocation(name)
	// These two would make a schedule depend on the machine.
	if err != nil || name == "" || name == "Local" || name == "localtime" {
		p.fail(v.Pos, "timezone %q is not an IANA time zone, such as Europe/Berlin", v.Value)
		return nil
	}
	return zone
}

func (p *parser) freeze(w yaml11.Located[writtenFreeze], zone *time.Location, match brake.Selector) brake.Freeze {
	if zone == nil {
		zone = time.UTC
	}
	read := func(field string, v text) time.Time {
		t, err := yaml11.ParseTime(strings.TrimSpace(v.Value), zone)
		if err != nil && v.Set {
			p.fail(v.Pos, "the freeze's %s: %v", field, err)
		}
		return t.UTC()
	}
	f := brake.Freeze{
		From: read("from", w.Value.From), Until: read("until", w.Value.Until), Reason: strings.TrimSpace(w.Value.Reason),
		MinorOnly: p.choice("only", w.Value.Only, "all", "minor"), Jobs: w.Value.Covers, Source: w.Pos.Where(),
	}
	if err := f.Jobs.Check(match, f.MinorOnly); err != nil {
		p.fail(w.Pos, "%v", err)
	}
	if !f.Until.IsZero() && !f.Until.After(f.From) {
		p.fail(w.Value.Until.Pos, "the freeze ends before it has begun; a date means the midnight that begins that day")
	}
	return f
}
