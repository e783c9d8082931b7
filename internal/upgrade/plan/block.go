package plan

import (
	"fmt"
	"strings"

	"drover/internal/lib/pyregex"
	"drover/internal/lib/version"
	"drover/internal/policy/rollout"
)

// HoldBlocked is a version that a pattern blocks.
var HoldBlocked = define(Entry{
	Reason: "blocked", Rank: RankStop + 1,
	Message: blockedMessage,
	Advice: func(h Hold, at Place) string {
		if h.Own {
			return "remove the pattern from " + at.setting(rollout.LabelBlockedVersions, "the cluster's conditions.blockedVersions")
		}
		if h.OfFleet {
			return "remove the pattern from " + at.setting(rollout.LabelBlockedVersions, "blockedVersions")
		}
		return "have the organization remove the pattern from " + at.setting(rollout.LabelBlockedVersions, "blockedVersions")
	},
})

func blockedMessage(h Hold) string {
	owner := ownerNoun(h.OfFleet) + "'s"
	if h.Own {
		owner = "cluster's"
	}
	text := fmt.Sprintf("%s is blocked by the %s pattern %s", h.Version, owner, h.Pattern)
	if h.Detail != "" {
		text += " (it could not be run: " + h.Detail + ")"
	}
	return text + h.poolStays()
}

// unblocked takes a halt and the target for blocks too.
func (p *pass) unblocked(m *Member, v version.Version, why *holds) bool {
	passed := p.unhalted(m, v, why)
	passed = m.withinTarget(v, why) && passed
	for i, patterns := range [...][]*pyregex.Pattern{p.Settings.Blocked, m.Policy.Blocked} {
		for _, pattern := range patterns {
			hit, failure := blocks(pattern, p.ID.Addon, v)
			if !hit {
				continue
			}
			passed = false
			if why == nil {
				return false
			}
			why.add(Hold{Reason: HoldBlocked, Version: v, Pattern: pattern.String(), Own: i == 1, OfFleet: p.ID.Kind == Fleet, Detail: failure})
		}
	}
	return passed
}

// blocks also holds where the pattern cannot be run: a brake stays on.
func blocks(pattern *pyregex.Pattern, addon string, v version.Version) (hit bool, failure string) {
	subject := v.String()
	if addon != "" {
		if !strings.HasPrefix(strings.TrimPrefix(pattern.String(), "^"), addon+"/") {
			return false, ""
		}
		subject = addon + "/" + subject
	}
	hit, err := pattern.Search(subject)
	if err != nil {
		return true, err.Error()
	}
	return hit, ""
}
