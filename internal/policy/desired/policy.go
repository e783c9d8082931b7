package desired

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/rollout"
)

type policyFile struct {
	Workloads     yaml11.Located[[]string] `yaml:"workloads,required"`
	Schedule      text                     `yaml:"schedule,required"`
	GateApprovals []string                 `yaml:"versionGateApprovals"`
	Conditions    struct {
		SoakDays yaml11.Located[int] `yaml:"soakDays,required"`
		Sector   text                `yaml:"sector"`
		Mutexes  []string            `yaml:"mutexes"`
		Blocked  []text              `yaml:"blockedVersions"`
	} `yaml:"conditions,required"`
}

type clusterEntry struct {
	Name   text                       `yaml:"name,required"`
	Policy yaml11.Located[policyFile] `yaml:"upgradePolicy,required"`
	// Written is the same value with all its keys, unknown ones included.
	Written *yaml11.Node `yaml:"upgradePolicy"`
}

// filePolicy checks what decoding could not. Values that are not set have been reported by then.
func (p *Parser) filePolicy(r *report, f policyFile) rollout.Policy {
	conditions := f.Conditions
	policy := rollout.Policy{
		Workloads:     tidy(f.Workloads.Value),
		Sector:        strings.TrimSpace(conditions.Sector.Value),
		Mutexes:       tidy(conditions.Mutexes),
		GateApprovals: tidy(f.GateApprovals),
	}
	if f.Workloads.Set && policy.Workloads == nil {
		r.fail(origin{f.Workloads.Pos, "workloads"}, "needs at least one workload")
	}
	if f.Schedule.Set {
		policy.Schedule = p.schedule(r, origin{f.Schedule.Pos, "schedule"}, f.Schedule.Value)
	}
	policy.SoakDays = soakDays(r, origin{conditions.SoakDays.Pos, "conditions.soakDays"}, strconv.Itoa(conditions.SoakDays.Value))
	policy.Blocked = p.blocks(r, "conditions.blockedVersions", conditions.Blocked)
	return policy
}

func (f policyFile) checkSector(r *report, settings rollout.Settings) {
	sector := f.Conditions.Sector
	checkSector(r, origin{sector.Pos, "conditions.sector"}, strings.TrimSpace(sector.Value), settings)
}

// checkFields reports unknown fields, and whether one of them seems to be the sector. A brake
// that is misspelt, or indented wrongly, would silently do nothing, so that is an error.
func checkFields(r *report, file string, policy *yaml11.Node) (sectorLost bool) {
	conditions := policy.Get("conditions")
	check := func(n *yaml11.Node, known ...string) {
		for _, entry := range unknownEntries(n, known) {
			at := origin{problem.Pos{File: file, Line: entry.Line}, "upgradePolicy"}
			brake, near := problem.Nearest(entry.Key, []string{"sector", "mutexes", "blockedVersions"})
			switch {
			case !near || !conditions.Get(brake).IsNull():
				r.warn(at, "the unknown field %q is ignored%s", entry.Key, problem.Hint(entry.Key, known))
				continue
			case n == conditions:
				r.fail(at, "the field %q is unknown%s", entry.Key, problem.Hint(entry.Key, known))
			default:
				r.fail(at, "the field %q is unknown here; %s belongs under conditions", entry.Key, brake)
			}
			sectorLost = sectorLost || brake == "sector"
		}
	}
	check(policy, "workloads", "schedule", "schedule_type", "versionGateApprovals", "conditions")
	check(conditions, "soakDays", "sector", "mutexes", "blockedVersions")
	return sectorLost
}

func unknownEntries(n *yaml11.Node, known []string) []yaml11.Entry {
	if n == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Entries), func(e yaml11.Entry) bool {
		return strings.HasPrefix(e.Key, "$") || strings.HasPrefix(e.Key, "__") || slices.Contains(known, e.Key)
	})
}

// fileClusters reads upgradePolicyClusters. An entry without a name goes to the
// organization's report: some cluster is then missing from its sector and mutexes.
func (p *Parser) fileClusters(org *report, entries []yaml11.Isolated[clusterEntry], settings rollout.Settings) []FileCluster {
	var clusters []FileCluster
	index := map[string]int{}
	for _, entry := range entries {
		name := strings.TrimSpace(entry.Value.Name.Value)
		if name == "" {
			org.adopt(entry.Problems)
			if entry.Problems == nil {
				org.fail(origin{entry.Pos, "upgradePolicyClusters"}, "a cluster needs a name")
			}
			continue
		}
		r, written := &report{subject: "cluster " + name}, entry.Value.Policy.Value
		r.adopt(entry.Problems)
		policy := p.filePolicy(r, written)
		written.checkSector(r, settings)
		sectorLost := checkFields(r, entry.Pos.File, entry.Value.Written)
		conditions := entry.Value.Written.Get("conditions")
		policy.SectorUnknown = policy.Sector == "" && (sectorLost || conditions.IsNull() || entry.Problems.Failed() && !conditions.Get("sector").IsNull())
		if i, listed := index[name]; listed {
			r.fail(origin{entry.Pos, "upgradePolicyClusters"}, "listed twice; the first is at %s", clusters[i].Pos.Where())
			clusters[i].absorb(policy, r.problems)
			continue
		}
		index[name] = len(clusters)
		clusters = append(clusters, FileCluster{Name: name, Pos: entry.Pos, Policy: policy, Problems: r.problems})
	}
	return clusters
}

// absorb makes a cluster that is listed twice count wherever either entry would have it.
func (c *FileCluster) absorb(second rollout.Policy, problems problem.List) {
	c.Policy.Workloads = tidy(slices.Concat(c.Policy.Workloads, second.Workloads))
	c.Policy.Mutexes = tidy(slices.Concat(c.Policy.Mutexes, second.Mutexes))
	c.Policy.Sector = cmp.Or(c.Policy.Sector, second.Sector)
	c.Problems = append(c.Problems, problems...)
}
