package desired

import (
	"slices"
	"strconv"
	"strings"

	"drover/internal/lib/problem"
	"drover/internal/policy/rollout"
)

// maxSoakDays keeps the days within a time.Duration.
const maxSoakDays = 100_000

// HasPolicy reports whether a cluster's labels put it into the rollout by labels.
func HasPolicy(clusterLabels map[string]string) bool {
	for key := range clusterLabels {
		if strings.HasPrefix(key, rollout.LabelPrefix) && key != rollout.LabelGateApprovals {
			return true
		}
	}
	return false
}

// GateApprovals returns the first that is set of the file's field, the cluster's
// label and the organization's label, or else the OpenShift gate alone. An empty list is not set.
func GateApprovals(file []string, clusterLabels, orgLabels map[string]string) []string {
	for _, gates := range [][]string{tidy(file), split(clusterLabels[rollout.LabelGateApprovals]), split(orgLabels[rollout.LabelGateApprovals])} {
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
		Workloads:     split(labels[rollout.LabelWorkloads]),
		Sector:        strings.TrimSpace(labels[rollout.LabelSector]),
		Mutexes:       split(labels[rollout.LabelMutexes]),
		GateApprovals: split(labels[rollout.LabelGateApprovals]),
	}
	if _, set := required(r, labels, rollout.LabelWorkloads); set && policy.Workloads == nil {
		r.fail(label(rollout.LabelWorkloads), "needs at least one workload")
	}
	if text, set := required(r, labels, rollout.LabelSchedule); set {
		policy.Schedule = p.schedule(r, label(rollout.LabelSchedule), text)
	}
	if text, set := required(r, labels, rollout.LabelSoakDays); set {
		policy.SoakDays = soakDays(r, label(rollout.LabelSoakDays), text)
	}
	checkSector(r, label(rollout.LabelSector), policy.Sector, settings)
	policy.Blocked = p.labelBlocks(r, labels[rollout.LabelBlockedVersions])
	known := []string{rollout.LabelWorkloads, rollout.LabelSchedule, rollout.LabelSoakDays, rollout.LabelSector, rollout.LabelMutexes, rollout.LabelBlockedVersions, rollout.LabelGateApprovals}
	for _, key := range unknownKeys(labels, known) {
		brake := nearestKey(key, []string{rollout.LabelSector, rollout.LabelMutexes, rollout.LabelBlockedVersions})
		if _, set := labels[brake]; brake == "" || set {
			r.warn(label(key), "not a cluster label, so it is ignored%s", keyHint(key, known))
			continue
		}
		r.fail(label(key), "not a cluster label%s", keyHint(key, known))
		policy.SectorUnknown = policy.SectorUnknown || brake == rollout.LabelSector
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
		if strings.HasPrefix(written, rollout.LabelPrefix) && keyHint(written, []string{key}) != "" {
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
		Inherit:       split(labels[rollout.LabelInherit]),
		Publish:       split(labels[rollout.LabelPublish]),
		GateApprovals: split(labels[rollout.LabelGateApprovals]),
	}
	org.Settings.Blocked = p.labelBlocks(r, labels[rollout.LabelBlockedVersions])
	s := newSectors(r)
	known := []string{rollout.LabelBlockedVersions, rollout.LabelGateApprovals, rollout.LabelInherit, rollout.LabelPublish}
	for _, key := range unknownKeys(labels, known) {
		if !s.readLabel(key, labels[key]) {
			sector := key[strings.LastIndex(key, ".")+1:]
			meant := slices.Concat(known, []string{rollout.LabelSectorDeps + sector, rollout.LabelSectorLimit + sector})
			r.unknownOrgLabel(key, meant, labels)
		}
	}
	org.Settings.Sectors = s.finish()
	org.Problems = r.problems
	return org
}

// readLabel reports whether the label was one about a sector.
func (s *sectors) readLabel(key, value string) bool {
	if name, ok := strings.CutPrefix(key, rollout.LabelSectorDeps); ok && name != "" {
		s.declare(name)
		for _, on := range split(value) {
			s.depend(label(key), name, on)
		}
		return true
	}
	if name, ok := strings.CutPrefix(key, rollout.LabelSectorLimit); ok && name != "" {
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
		if strings.HasPrefix(key, rollout.LabelPrefix) && !slices.Contains(known, key) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// unknownOrgLabel fails for a misspelt brake, which would do nothing. Other labels may be other tools'.
func (r *report) unknownOrgLabel(key string, known []string, labels map[string]string) {
	meant := nearestKey(key, known)
	if _, set := labels[meant]; meant == "" || meant == rollout.LabelPublish || set {
		r.warn(label(key), "not an organization label, so it is ignored%s", keyHint(key, known))
		return
	}
	r.fail(label(key), "not an organization label%s", keyHint(key, known))
}

// nearestKey compares keys without their prefix, which would make all of them look alike. It returns "" if none is near.
func nearestKey(key string, known []string) string {
	short := make([]string, len(known))
	for i, name := range known {
		short[i] = strings.TrimPrefix(name, rollout.LabelPrefix)
	}
	if near, ok := problem.Nearest(strings.TrimPrefix(key, rollout.LabelPrefix), short); ok {
		return rollout.LabelPrefix + near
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
