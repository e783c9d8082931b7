package forecast

import (
	"slices"
	"time"

	"drover/internal/lib/version"
	"drover/internal/upgrade/plan"
)

// position is where a cluster stands in the graph of releases.
type position struct {
	version, channel string
	hosted           bool
}

// catalogue is what the clusters of one environment and stream show of that graph.
type catalogue struct {
	offers map[position][]version.Version
	// channels are those that a version can switch to.
	channels map[string][]string
	// known are the versions that some cluster runs or is offered, by channel group.
	known     map[string]map[string]version.Version
	endOfLife map[version.Minor]time.Time
}

func newCatalogue() *catalogue {
	return &catalogue{
		offers: map[position][]version.Version{}, channels: map[string][]string{},
		known: map[string]map[string]version.Version{}, endOfLife: map[version.Minor]time.Time{},
	}
}

// catalogueOf returns the catalogue that a rollout shares with the others of its environment and stream.
func (w *world) catalogueOf(id plan.ID) *catalogue {
	key := id.Env + "\n" + string(id.Stream)
	if w.catalogues[key] == nil {
		w.catalogues[key] = newCatalogue()
	}
	return w.catalogues[key]
}

func (c *catalogue) learn(m *plan.Member) {
	if m.Version.IsZero() {
		return
	}
	if !m.EndOfLife.IsZero() {
		c.endOfLife[m.Version.Minor()] = m.EndOfLife
	}
	group, _, _ := plan.SplitChannel(m.Channel)
	if c.known[group] == nil {
		c.known[group] = map[string]version.Version{}
	}
	for _, v := range slices.Concat([]version.Version{m.Version}, m.Available, m.Catalogue) {
		c.known[group][v.String()] = v
	}
	if m.Channels.Read() {
		c.channels[m.Version.String()] = m.Channels.Value
	}
	// A provider may offer a cluster nothing because of its own state.
	if at := (position{m.Version.String(), m.Channel, m.Hosted}); m.Broken == "" && len(m.Available) >= len(c.offers[at]) {
		c.offers[at] = m.Available
	}
}

// follows reports whether a release is taken to be one hop away: newer, in the channel, and at most a minor ahead.
func follows(from, to version.Version, channel string) bool {
	a, b := from.Minor(), to.Minor()
	_, top, limited := plan.SplitChannel(channel)
	return from.Less(to) && (b.X == a.X && b.Y <= a.Y+1 || b == version.Minor{X: a.X + 1}) && (!limited || b.Compare(top) <= 0)
}

// offer returns what was seen on offer or, with infer, every known release that follows; and the assumed ones that do.
func (r *run) offer(from version.Version, channel string, seen []version.Version, infer bool) []version.Version {
	all := slices.Clone(seen)
	add := func(v version.Version) {
		if follows(from, v, channel) {
			all = append(all, v)
		}
	}
	if group, _, _ := plan.SplitChannel(channel); infer {
		for _, v := range r.catalogue.known[group] {
			add(v)
		}
	}
	for _, release := range r.world.Releases[:r.released] {
		add(release.Version)
	}
	slices.SortFunc(all, version.Version.Compare)
	return slices.CompactFunc(all, version.Version.Equal)
}

// refresh gives a cluster the versions and channels of where it stands.
func (r *run) refresh(c *cluster) {
	if c.Version.IsZero() {
		return
	}
	if c.Traits.FixedOffer {
		c.seen = slices.DeleteFunc(slices.Clone(c.first.Available), func(v version.Version) bool { return !c.Version.Less(v) })
		c.Available = c.seen
		return
	}
	moved := !c.Version.Equal(c.first.Version) || c.Channel != c.first.Channel
	if !c.Version.Equal(c.first.Version) {
		// What held the first hop is not known to hold the next.
		c.Unexposed = nil
		c.Risks, c.Restrictions = nil, slices.DeleteFunc(slices.Clone(c.Restrictions), func(r plan.Restriction) bool { return r.MinorOnly })
	}
	observed := true
	c.seen = c.first.Available
	if moved {
		c.seen, observed = r.catalogue.offers[position{c.Version.String(), c.Channel, c.Hosted}]
	}
	if !observed && c.Graph.Graph != nil && c.Graph.Has(c.Version) {
		c.seen, observed = c.edges(), true
	}
	if len(c.Catalogue) > 0 {
		c.seen, observed = slices.DeleteFunc(slices.Clone(c.Catalogue), func(v version.Version) bool { return !follows(c.Version, v, "") }), true
	}
	c.Available = r.offer(c.Version, c.Channel, c.seen, !observed)
	if !c.Channels.Failed() {
		c.Channels = plan.Known(r.channelsOf(c))
	}
	if !c.Hosted || !c.Pools.Read() {
		return
	}
	pools := slices.Clone(c.Pools.Value)
	for i, first := range c.first.Pools.Value {
		pool := &pools[i]
		var seen []version.Version
		if pool.Version.Equal(first.Version) {
			seen = first.Available
		}
		if moved && follows(pool.Version, c.Version, c.Channel) {
			// The control plane may be on a release that only the graph knows.
			seen = append(slices.Clip(seen), c.Version)
		}
		pool.Available = r.offer(pool.Version, c.Channel, seen, moved || !pool.Version.Equal(first.Version))
	}
	c.Pools = plan.Known(pools)
}

// edges returns the releases that the update graph leads to from where the cluster stands, within its channel.
func (c *cluster) edges() (releases []version.Version) {
	for _, e := range c.Graph.From(c.Version) {
		if follows(c.Version, e.To, c.Channel) {
			releases = append(releases, e.To)
		}
	}
	return releases
}

func (r *run) channelsOf(c *cluster) []string {
	group, _, _ := plan.SplitChannel(c.Channel)
	seen, observed := r.catalogue.channels[c.Version.String()]
	channels := slices.Clone(seen)
	var opened version.Minor
	open := func(v version.Version) {
		if c.Version.Minor().Compare(v.Minor()) >= 0 || v.Minor() == opened {
			return
		}
		opened = v.Minor()
		channels = append(channels, group+"-"+opened.String())
	}
	if !observed {
		// What an earlier patch could switch to, a later one can.
		if c.Version.Minor() == c.first.Version.Minor() {
			channels = slices.Clone(r.catalogue.channels[c.first.Version.String()])
		}
		for _, v := range r.catalogue.known[group] {
			open(v)
		}
	}
	if !observed && c.Graph.Graph != nil {
		for _, v := range c.Graph.Releases() {
			open(v)
		}
	}
	for _, release := range r.world.Releases[:r.released] {
		open(release.Version)
	}
	return channels
}
