package desired

import (
	"slices"
	"strconv"
	"strings"

	"drover/internal/problem"
	"drover/internal/rollout"
)

// LabelPrefix starts the key of every label that concerns upgrades.
const LabelPrefix = "sre-capabilities.aus."

// The labels of a cluster's subscription. The last two also occur on an organization.
const (
	LabelWorkloads       = LabelPrefix + "workloads"
	LabelSchedule        = LabelPrefix + "schedule"
	LabelSoakDays        = LabelPrefix + "soak-days"
	LabelSector          = LabelPrefix + "sector"
	LabelMutexes         = LabelPrefix + "mutexes"
	LabelBlockedVersions = LabelPrefix + "blocked-versions"
	LabelGateApprovals   = LabelPrefix + "version-gate-approvals"
)

// The labels of an organization. A sector's name follows those that end in a dot.
const (
	LabelSectorDeps  = LabelPrefix + "sector-deps."
	LabelSectorLimit = LabelPrefix + "sector-max-parallel-upgrades."
	LabelInherit     = LabelPrefix + "version-data.inherit"
	LabelPublish     = LabelPrefix + "version-data.publish"
)

// maxSoakDays keeps the days within a time.Duration.
const maxSoakDays = 100_000

// HasPolicy reports whether a cluster's labels put it into the rollout by labels.
func HasPolicy(clusterLabels map[string]string) bool {
	for key := range clusterLabels {
		if strings.HasPrefix(key, LabelPrefix) && key != LabelGateApprovals {
			return true
		}
	}
	return false
}

// GateApprovals returns the first that is set of the file's field, the cluster's
// label and the organization's label, or else the OpenShift gate alone. An empty list is not set.
func GateApprovals(file []string, clusterLabels, orgLabels map[string]string) []string {
	for _, gates := range [][]string{tidy(file), split(clusterLabels[LabelGateApprovals]), split(orgLabels[LabelGateApprovals])} {
		if gates != nil {
			return gates
		}
	}
	return []string{rollout.GateOCP}
}

// ClusterPolicy reads a cluster's labels. An invalid policy still holds whatever could be read.
func (p *Parser) ClusterPolicy(clusterName string, labels map[string]string, settings rollout.Settings) (rollout.Policy, problem.List) {
	r := &report{subject: "cluster " + clusterName}
	policy := rollout.Policy{
		Workloads:     split(labels[LabelWorkloads]),
		Sector:        strings.TrimSpace(labels[LabelSector]),
		Mutexes:       split(labels[LabelMutexes]),
		GateApprovals: split(labels[LabelGateApprovals]),
	}
	if _, set := required(r, labels, LabelWorkloads); set && policy.Workloads == nil {
		r.fail(label(LabelWorkloads), "needs at least one workload")
	}
	if text, set := required(r, labels, LabelSchedule); set {
		policy.Schedule = p.schedule(r, label(LabelSchedule), text)
	}
	if text, set := required(r, labels, LabelSoakDays); set {
		policy.SoakDays = soakDays(r, label(LabelSoakDays), text)
	}
	checkSector(r, label(LabelSector), policy.Sector, settings)
	policy.Blocked = p.labelBlocks(r, labels[LabelBlockedVersions])
	known := []string{LabelWorkloads, LabelSchedule, LabelSoakDays, LabelSector, LabelMutexes, LabelBlockedVersions, LabelGateApprovals}
	for _, key := range unknownKeys(labels, known) {
		brake := nearestKey(key, []string{LabelSector, LabelMutexes, LabelBlockedVersions})
		if _, set := labels[brake]; brake == "" || set {
			r.warn(label(key), "not a cluster label, so it is ignored%s", keyHint(key, known))
			continue
		}
		r.fail(label(key), "not a cluster label%s", keyHint(key, known))
		policy.SectorUnknown = policy.SectorUnknown || brake == LabelSector
	}
	return policy, r.problems
}

func required(r *report, labels map[string]string, key string) (string, bool) {
	text, set := labels[key]
	if set {
		return text, true
	}
	// The warning about a misspelt key is repeated here, because owners may be shown only the errors.
	for _, written := range sortedKeys(labels) {
		if strings.HasPrefix(written, LabelPrefix) && keyHint(written, []string{key}) != "" {
			r.fail(label(key), "required, but missing (is %q a misspelling of it?)", written)
			return "", false
		}
	}
	r.fail(label(key), "required, but missing")
	return "", false
}

func soakDays(r *report, at origin, text string) int {
	// 7.0 is whole too, and qontract-reconcile takes it.
	whole, fraction, _ := strings.Cut(strings.TrimSpace(text), ".")
	days, err := strconv.Atoi(whole)
	if err != nil || days < 0 || days > maxSoakDays || strings.Trim(fraction, "0") != "" {
		r.fail(at, "%q is not a whole number of days from 0 to %d", text, maxSoakDays)
		return 0
	}
	return days
}

// OrgLabels is what an organization's labels say.
type OrgLabels struct {
	Settings rollout.Settings
	// Inherit and Publish are organization ids. The caller, who knows the ids,
	// checks that an inheritor is another organization and is published to.
	Inherit, Publish []string
	GateApprovals    []string
	// Problems, unless they are warnings, stop the rollout by labels.
	Problems problem.List
}

// ParseOrgLabels reads an organization's labels.
func ParseOrgLabels(orgName string, labels map[string]string) OrgLabels {
	r, p := &report{subject: "organization " + orgName}, NewParser()
	org := OrgLabels{
		Inherit:       split(labels[LabelInherit]),
		Publish:       split(labels[LabelPublish]),
		GateApprovals: split(labels[LabelGateApprovals]),
	}
	org.Settings.Blocked = p.labelBlocks(r, labels[LabelBlockedVersions])
	s := newSectors(r)
	known := []string{LabelBlockedVersions, LabelGateApprovals, LabelInherit, LabelPublish}
	for _, key := range unknownKeys(labels, known) {
		if !s.readLabel(key, labels[key]) {
			sector := key[strings.LastIndex(key, ".")+1:]
			meant := slices.Concat(known, []string{LabelSectorDeps + sector, LabelSectorLimit + sector})
			r.unknownOrgLabel(key, meant, labels)
		}
	}
	org.Settings.Sectors = s.finish()
	org.Problems = r.problems
	return org
}

// readLabel reports whether the label was one about a sector.
func (s *sectors) readLabel(key, value string) bool {
	if name, ok := strings.CutPrefix(key, LabelSectorDeps); ok && name != "" {
		s.declare(name)
		for _, on := range split(value) {
			s.depend(label(key), name, on)
		}
		return true
	}
	if name, ok := strings.CutPrefix(key, LabelSectorLimit); ok && name != "" {
		s.declare(name)
		s.limit(label(key), name, value)
		return true
	}
	return false
}

// unknownKeys returns, sorted, the upgrade labels that are not among the known ones.
func unknownKeys(labels map[string]string, known []string) []string {
	var keys []string
	for key := range labels {
		if strings.HasPrefix(key, LabelPrefix) && !slices.Contains(known, key) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// unknownOrgLabel fails for a misspelt brake, which would do nothing. Other labels may be other tools'.
func (r *report) unknownOrgLabel(key string, known []string, labels map[string]string) {
	meant := nearestKey(key, known)
	if _, set := labels[meant]; meant == "" || meant == LabelPublish || set {
		r.warn(label(key), "not an organization label, so it is ignored%s", keyHint(key, known))
		return
	}
	r.fail(label(key), "not an organization label%s", keyHint(key, known))
}

// nearestKey compares keys without their prefix, which would make all of them look alike. It returns "" if none is near.
func nearestKey(key string, known []string) string {
	short := make([]string, len(known))
	for i, name := range known {
		short[i] = strings.TrimPrefix(name, LabelPrefix)
	}
	if near, ok := problem.Nearest(strings.TrimPrefix(key, LabelPrefix), short); ok {
		return LabelPrefix + near
	}
	return ""
}

func keyHint(key string, known []string) string {
	if near := nearestKey(key, known); near != "" {
		return problem.Hint(near, []string{near})
	}
	return ""
}

func label(key string) origin { return origin{name: "label " + key} }

func split(text string) []string {
	if text == "" {
		return nil
	}
	return tidy(strings.Split(text, ","))
}
