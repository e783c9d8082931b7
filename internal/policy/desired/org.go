package desired

import (
	"cmp"
	"slices"
	"strings"

	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/rollout"
)

// orgFile isolates each part whose mistakes stop less than the whole organization.
type orgFile struct {
	ID          text                            `yaml:"orgId,required"`
	Environment yaml11.Located[environmentFile] `yaml:"environment,required"`

	Name    yaml11.Isolated[string] `yaml:"name"`
	Disable yaml11.Isolated[struct {
		Integrations []text `yaml:"integrations"`
	}] `yaml:"disable"`
	ClientID yaml11.Isolated[text]        `yaml:"accessTokenClientId"`
	TokenURL yaml11.Isolated[text]        `yaml:"accessTokenUrl"`
	Secret   yaml11.Isolated[secretField] `yaml:"accessTokenClientSecret"`

	Checks   yaml11.Isolated[[]yaml11.Isolated[healthCheck]]  `yaml:"ausClusterHealthChecks"`
	Addons   yaml11.Isolated[bool]                            `yaml:"addonManagedUpgrades"`
	Blocked  yaml11.Isolated[[]text]                          `yaml:"blockedVersions"`
	Sectors  yaml11.Isolated[[]sectorEntry]                   `yaml:"sectors"`
	Inherit  yaml11.Isolated[[]orgRef]                        `yaml:"inheritVersionData"`
	Publish  yaml11.Isolated[[]orgRef]                        `yaml:"publishVersionData"`
	Clusters yaml11.Isolated[[]yaml11.Isolated[clusterEntry]] `yaml:"upgradePolicyClusters"`
}

// orgRef reads only the id of another organization, whose other mistakes are its own.
type orgRef struct {
	ID string `yaml:"orgId,required"`
}

type healthCheck struct {
	Provider text                 `yaml:"provider,required"`
	Enforced yaml11.Located[bool] `yaml:"enforced,required"`
}

type sectorEntry struct {
	Name         text `yaml:"name,required"`
	Limit        text `yaml:"maxParallelUpgrades"`
	Dependencies []struct {
		Name text    `yaml:"name,required"`
		Org  *orgRef `yaml:"ocm"`
	} `yaml:"dependencies"`
}

func (o *Org) report() *report {
	if o.IsFleet {
		return &report{subject: "fleet " + o.Name}
	}
	return &report{subject: "organization " + o.Name}
}

// readAccess reads what every rollout of the organization depends on.
func (o *Org) readAccess(f *orgFile, written *yaml11.Node) {
	r := o.report()
	r.adopt(slices.Concat(f.ClientID.Problems, f.TokenURL.Problems, f.Secret.Problems))
	if fields := (loginFields{f.ClientID.Value, f.TokenURL.Value, f.Secret.Value}); fields.written() && r.problems == nil {
		o.Login = fields.login(r)
	}
	r.adopt(f.Disable.Problems)
	var integrations []string
	for _, kind := range rollout.Kinds() {
		integrations = append(integrations, kind.Integration())
	}
	for _, item := range f.Disable.Value.Integrations {
		name := strings.TrimSpace(item.Value)
		o.disabled = append(o.disabled, name)
		// The retired ocm-upgrade-scheduler is a name of its own, not a slip.
		if near, ok := problem.Nearest(name, integrations); ok && near != name && name != "ocm-upgrade-scheduler" {
			r.warn(origin{item.Pos, "disable.integrations"}, "%q is no rollout%s; that one is off until this is corrected", name, problem.Hint(name, integrations))
			o.disabled = append(o.disabled, near)
		}
	}
	o.checkSlips(r.warn, written, "addonManagedUpgrades", "publishVersionData", "upgradePolicyClusters")
	o.checkSlips(r.fail, written, "disable", "ausClusterHealthChecks")
	o.checkSlips(r.fail, written.Get("disable"), "integrations")
	o.Problems = r.problems
}

// checkSlips tells of keys that nearly are known ones, in place of those. Other unknown keys belong to other tools.
// A misspelt brake is told as an error, since it would do nothing.
func (o *Org) checkSlips(tell func(origin, string, ...any), n *yaml11.Node, known ...string) {
	for _, entry := range unknownEntries(n, known) {
		if meant, near := problem.Nearest(entry.Key, known); near && n.Get(meant).IsNull() {
			at := origin{problem.Pos{File: o.Pos.File, Line: entry.Line}, "unknown field"}
			tell(at, "%q does nothing%s", entry.Key, problem.Hint(entry.Key, known))
		}
	}
}

// readHealth takes a check that cannot be read as enforced.
func (o *Org) readHealth(f *orgFile, source problem.List) {
	r := o.report()
	r.adopt(f.Checks.Problems)
	o.Health.Enforced = r.problems != nil
	o.Health.Checked = o.Health.Enforced || len(f.Checks.Value) > 0
	for _, check := range f.Checks.Value {
		r.adopt(check.Problems)
		provider, enforced := check.Value.Provider, check.Value.Enforced
		o.Health.Enforced = o.Health.Enforced || enforced.Value || !enforced.Set
		if provider.Set && provider.Value != "telemeter" {
			r.fail(origin{provider.Pos, "ausClusterHealthChecks"}, "%q is not a provider%s", provider.Value, problem.Hint(provider.Value, []string{"telemeter"}))
		}
	}
	if !o.Health.Checked {
		return
	}
	if o.Env.Telemeter == nil && source == nil {
		r.fail(origin{f.Checks.Pos, "ausClusterHealthChecks"}, "environment %s has no telemeter", o.Env.Name)
	}
	o.Health.Problems = slices.Concat(r.problems, source)
}

func (o *Org) readSettings(f *orgFile, written *yaml11.Node, p *Parser) {
	r := o.report()
	o.checkSlips(r.fail, written, "blockedVersions", "sectors", "inheritVersionData")
	if sectors := written.Get("sectors"); sectors != nil {
		for _, sector := range sectors.Items {
			o.checkSlips(r.fail, sector, "dependencies", "maxParallelUpgrades")
		}
	}
	r.adopt(slices.Concat(f.Blocked.Problems, f.Sectors.Problems, f.Inherit.Problems, f.Clusters.Problems))
	o.Settings.Blocked = p.blocks(r, "blockedVersions", f.Blocked.Value)
	o.readSectors(r, f.Sectors.Value)
	o.Clusters = p.fileClusters(r, f.Clusters.Value, o.Settings)
	o.SettingsProblems = r.problems
	o.notePlaces(f)
}

func (o *Org) readSectors(r *report, entries []sectorEntry) {
	s, listed := newSectors(r), map[string]bool{}
	for _, entry := range entries {
		name := sectorName(r, entry.Name)
		if name == "" {
			continue
		}
		if listed[name] {
			r.warn(origin{entry.Name.Pos, "sectors"}, "%q is listed twice; all its dependencies and its last limit count", name)
		}
		listed[name] = true
		s.readEntry(name, entry, o.ID)
	}
	o.Settings.Sectors = s.finish()
	s.warnOfSlips(sortedKeys(listed))
}

func (o *Org) notePlaces(f *orgFile) {
	o.Places = map[Thing]problem.Pos{{}: o.Pos}
	note := func(kind string, names ...text) {
		for _, name := range names {
			thing := Thing{kind, strings.TrimSpace(name.Value)}
			o.Places[thing] = cmp.Or(o.Places[thing], name.Pos)
		}
	}
	note(Pattern, f.Blocked.Value...)
	for _, sector := range f.Sectors.Value {
		note(Sector, sector.Name)
	}
	for _, sector := range f.Sectors.Value {
		for _, on := range sector.Dependencies {
			note(Sector, on.Name)
		}
	}
	for _, entry := range f.Clusters.Value {
		note(Cluster, entry.Value.Name)
		note(Pattern, entry.Value.Policy.Value.Conditions.Blocked...)
	}
}

func sectorName(r *report, written text) string {
	name := strings.TrimSpace(written.Value)
	if written.Set && name == "" {
		r.fail(origin{written.Pos, "sectors"}, "a sector needs a name")
	}
	return name
}

func (s *sectors) readEntry(name string, entry sectorEntry, orgID string) {
	s.declare(name)
	if entry.Limit.Set {
		s.limit(origin{entry.Limit.Pos, "maxParallelUpgrades"}, name, entry.Limit.Value)
	}
	for _, dependency := range entry.Dependencies {
		at := origin{dependency.Name.Pos, "sectors"}
		switch on := sectorName(s.report, dependency.Name); {
		case on == "":
		case dependency.Org != nil && strings.TrimSpace(dependency.Org.ID) != orgID:
			s.report.fail(at, "%q cannot depend on %q of another organization or fleet; use inheritVersionData to follow one", name, on)
		default:
			s.depend(at, name, on)
		}
	}
}

// warnOfSlips points out a dependency that nearly names a listed sector: it
// declares an empty sector of its own, which holds nobody back.
func (s *sectors) warnOfSlips(listed []string) {
	for _, name := range listed {
		others := slices.DeleteFunc(slices.Clone(listed), func(other string) bool { return other == name })
		for _, on := range s.byName[name].DependsOn {
			if _, near := problem.Nearest(on, others); near && !slices.Contains(listed, on) {
				s.report.warn(s.origins[[2]string{name, on}], "%q depends on %q, which is not listed%s", name, on, problem.Hint(on, others))
			}
		}
	}
}
