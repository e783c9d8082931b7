package openshift

import (
	"cmp"
	"slices"
	"strings"

	"drover/internal/lib/version"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

// maxWords bounds, in characters, what is passed on of a cluster's message.
const maxWords = 600

// describe gives the member all that follows from what has been read.
func (c *cluster) describe(m *plan.Member) {
	object := &c.object
	running, installed := object.running()
	m.Version, m.Broken = parse(running.Version), ""
	if !installed {
		m.Broken = "installing"
	}
	m.Channel, m.Channels = object.Spec.Channel, plan.Known(object.Status.Desired.Channels)
	m.ChannelGroup, _, _ = plan.SplitChannel(m.Channel)
	m.Available, m.Risks, m.OffersUnknown = object.offers(m.Version)
	m.Unexposed = object.unexposed()

	m.Pools = plan.Fact[[]plan.Pool]{Failure: c.pools.Failure}
	if c.pools.Read() {
		m.Pools = plan.Known(object.poolVersions(c.pools.Value))
	}
	upgrades := object.upgrades(c.pools.Value, c.now())
	m.Upgrades = plan.Known(upgrades)
	if len(upgrades) == 0 && c.pools.Failed() {
		// The workers may still be at it. A request is listed all the same, so that it can be cleared.
		m.Upgrades = plan.Fact[[]plan.Upgrade]{Failure: c.pools.Failure}
	}

	m.Restrictions = nil
	// Failing comes and goes while the control plane is upgraded. After that it counts, whatever pools or requests do.
	if failing := object.Status.Conditions.of("Failing"); installed && object.Status.History[0].completed() && failing.isTrue() {
		m.Restrictions = []plan.Restriction{{StopsSoak: true, Hold: plan.Hold{Reason: plan.HoldUnsettled, Detail: "Failing=True: " + failing.words()}}}
	}
	if len(upgrades) == 0 && installed {
		m.Restrictions = append(m.Restrictions, object.unrest(c.pools.Value)...)
	}
	c.describeGates(m)
}

// parse returns the unknown version for what is none.
func parse(text string) version.Version {
	v, _ := version.Parse(text)
	return v
}

// running returns the newest update that the control plane has completed.
func (cv *clusterVersion) running() (u update, installed bool) {
	if i := slices.IndexFunc(cv.Status.History, update.completed); i >= 0 {
		return cv.Status.History[i], true
	}
	return update{}, false
}

// offers returns the versions above the running one, and the risks of those that are not recommended.
func (cv *clusterVersion) offers(running version.Version) (offered []version.Version, risks []plan.Risk, unknown string) {
	if retrieved := cv.Status.Conditions.of("RetrievedUpdates"); !retrieved.isTrue() {
		return nil, nil, cmp.Or(retrieved.words(), "it has not retrieved its updates")
	}
	var texts []string
	for _, r := range cv.Status.AvailableUpdates {
		texts = append(texts, r.Version)
	}
	for _, u := range cv.Status.ConditionalUpdates {
		v, recommended := parse(u.Release.Version), u.Conditions.of("Recommended")
		texts = append(texts, u.Release.Version)
		if recommended.isTrue() || !running.Less(v) {
			continue
		}
		for _, r := range u.Risks {
			risks = append(risks, plan.Risk{Version: v, Name: r.Name, Message: oneLine(r.Message), URL: r.URL})
		}
		if len(u.Risks) == 0 {
			risks = append(risks, plan.Risk{Version: v, Name: cmp.Or(recommended.Reason, "NotRecommended"), Message: recommended.words()})
		}
	}
	return provider.Versions{}.Above(running, texts), risks, ""
}

// unexposed returns the releases whose risks the cluster has found not to apply to it.
func (cv *clusterVersion) unexposed() (releases []version.Version) {
	for _, u := range cv.Status.ConditionalUpdates {
		if u.Conditions.of("Recommended").isTrue() {
			releases = append(releases, parse(u.Release.Version))
		}
	}
	return releases
}

// offered returns the first release on offer that matches.
func (cv *clusterVersion) offered(matches func(release) bool) (release, bool) {
	all := slices.Clone(cv.Status.AvailableUpdates)
	for _, u := range cv.Status.ConditionalUpdates {
		all = append(all, u.Release)
	}
	if i := slices.IndexFunc(all, matches); i >= 0 {
		return all[i], true
	}
	return release{}, false
}

// unrest returns what keeps a cluster that is not upgrading from starting.
func (cv *clusterVersion) unrest(pools []machineConfigPool) (found []plan.Restriction) {
	if c := cv.Status.Conditions.of("Invalid"); c.isTrue() {
		found = append(found, plan.Restriction{Hold: plan.Hold{Reason: plan.HoldUnsettled, Detail: "Invalid=True: " + c.words()}})
	}
	for _, pool := range pools {
		if pool.lags() && !pool.Spec.Paused {
			found = append(found, plan.Restriction{Busy: true, Hold: plan.Hold{Reason: plan.HoldUnsettled, Detail: pool.progress()}})
		}
	}
	return found
}

// words returns what the condition says, on one line.
func (c condition) words() string { return oneLine(cmp.Or(c.Message, c.Reason)) }

func oneLine(text string) string {
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > maxWords {
		return string(line[:maxWords]) + "..."
	}
	return string(line)
}
