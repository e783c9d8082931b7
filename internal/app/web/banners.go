package web

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"drover/internal/lib/term"
	"drover/internal/policy/brake"
	"drover/internal/upgrade/report"
)

// mostOfAKind is how many banners of one kind stand open, so that no kind pushes another out of sight.
const mostOfAKind = 2

// banner is a brake, with what to do about it.
type banner struct {
	report.Brake
	// Next is the next step, and Command the one that takes it, if any does.
	Next    string `json:"next"`
	Command string `json:"command,omitempty"`
	// Link leads to the clusters that it applies to.
	Link string `json:"link"`
	// Page is the one that it stands on.
	Page *request `json:"-"`
}

// bannerGroup is the banners of one kind.
type bannerGroup struct {
	Kind        report.BrakeKind
	Open, Other []banner
}

// brakeKey stands for a brake in a URL. It leaves out the message, which changes while the brake lasts.
func brakeKey(b report.Brake) string {
	identity := fmt.Sprintln(b.Source, b.Version, b.Addon, b.Since.Unix())
	if b.Kind == report.Halt && b.Source == "" {
		identity += b.Orgs[0]
	}
	return fmt.Sprintf("%s-%08x", b.Kind, crc32.ChecksumIEEE([]byte(identity)))
}

func (q *request) banners(brakes []report.Brake) []banner {
	banners := make([]banner, len(brakes))
	for i, b := range brakes {
		banners[i] = banner{Brake: b, Page: q, Link: q.Link("/", "brake", brakeKey(b)) + "#list"}
		scope := brake.Selector{Orgs: b.Orgs}
		if b.Kind == report.ApprovalWanted {
			scope = q.asking(b)
		}
		banners[i].Next, banners[i].Command = nextStep(b, scope)
		if b.Kind == report.Stuck {
			banners[i].Link = q.Link(clusterPath(b.Orgs[0], b.ClusterIDs[0]))
		}
	}
	return banners
}

// nextStep keeps an order to a scope, so that it reaches no clusters that the banner does not speak of.
func nextStep(b report.Brake, scope brake.Selector) (text, command string) {
	release := b.Version
	if b.Addon != "" {
		release += " --addon " + b.Addon
	}
	release += scope.Flags()
	id, ordered := strings.CutPrefix(b.Source, "order ")
	lift := "drover upgrades lift " + id + " --reason …"
	switch {
	case b.Kind == report.Unreadable:
		return "Mend what cannot be read. Until then, nothing is booked for these clusters.", ""
	case b.Kind == report.Stuck:
		return "Look at the upgrade on the cluster, or ask its provider.", ""
	case b.Kind == report.ApprovalWanted:
		return "Check how the release has done so far, then approve it:", "drover upgrades approve " + release + " --reason …"
	case b.Kind == report.Halt && ordered:
		return "Once the release is safe, lift the order:", lift
	case b.Kind == report.Halt:
		return "Find out why it failed. If the release is safe:", "drover upgrades resume " + release + " --reason …"
	case ordered:
		return "Nothing, unless it should end now:", lift
	}
	return "Wait for its end, or change its rule (" + b.Source + ").", ""
}

// grouped keeps the order of the kinds, but for stuck upgrades: each is about one cluster, so they follow the freezes.
func grouped(banners []banner) (groups []bannerGroup) {
	for i, b := range banners {
		if i == 0 || b.Kind != banners[i-1].Kind {
			groups = append(groups, bannerGroup{Kind: b.Kind})
		}
		group := &groups[len(groups)-1]
		group.Open = append(group.Open, b)
	}
	for i := range groups {
		all := groups[i].Open
		slices.SortStableFunc(all, func(a, b banner) int { return cmp.Compare(b.Clusters, a.Clusters) })
		open := min(len(all), mostOfAKind)
		groups[i].Open, groups[i].Other = all[:open], all[open:]
	}
	first := []report.BrakeKind{report.Freeze, report.Halt, report.Unreadable}
	slices.SortStableFunc(groups, func(a, b bannerGroup) int { return slices.Index(first, b.Kind) - slices.Index(first, a.Kind) })
	return groups
}

// More says what is folded away.
func (g bannerGroup) More() string {
	clusters := map[string]bool{}
	for _, b := range g.Other {
		for _, id := range b.ClusterIDs {
			clusters[id] = true
		}
	}
	return fmt.Sprintf("%d more, on %s", len(g.Other), term.Count(len(clusters), "cluster"))
}
