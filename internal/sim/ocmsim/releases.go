package ocmsim

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"drover/internal/lib/version"
	"drover/internal/sim/graphsim"
	"drover/internal/sim/world"
)

// ReadReleases reads CSV with the columns entered, channel and version, and returns a release for each row.
func ReadReleases(r io.Reader) ([]Release, error) {
	rows := csv.NewReader(r)
	if head, err := rows.Read(); err != nil || !slices.Equal(head, []string{"entered", "channel", "version"}) {
		return nil, errors.Join(errors.New("line 1: the header must be entered,channel,version"), err)
	}
	var releases []Release
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return releases, nil
		}
		if err != nil {
			return nil, err
		}
		release := Release{Version: row[2], Channels: []string{row[1]}}
		k := newChecker()
		k.release(release)
		release.At, err = graphsim.ParseTime(row[0])
		k.succeed(err)
		if len(k.problems) > 0 {
			line, _ := rows.FieldPos(0)
			return nil, fmt.Errorf("line %d: %s", line, k.problems.Text())
		}
		releases = append(releases, release)
	}
}

type channel struct {
	group string
	minor version.Minor
}

func (c channel) String() string { return c.group + "-" + c.minor.String() }

func parseChannel(name string) (channel, bool) {
	group, minor, ok := graphsim.ParseChannel(name)
	return channel{group, minor}, ok
}

// graph holds the releases that have appeared, and remembers what it has derived from them.
type graph struct {
	channels map[channel][]version.Version
	// edges are those of all times, by the version that they start from. It is nil for a fleet without a graph.
	edges map[channel]map[string][]graphsim.Edge
	now   func() time.Time
	// starts are where the clusters stood at first.
	starts map[position]bool

	offers map[position]*offer
	served map[channel][]byte
}

// position is where a cluster or a node pool stands.
type position struct {
	version, channel string
	pool             bool
}

// offer is what is open from a position. It never changes, so replies may share it.
type offer struct {
	minor string
	// updates are the ends of all edges, and upgrades those that OCM lists.
	updates, upgrades, channels []string
	risks                       map[string][]world.Risk
}

func newGraph(f Fleet, now func() time.Time) graph {
	g := graph{
		channels: map[channel][]version.Version{}, now: now, starts: map[position]bool{},
		offers: map[position]*offer{}, served: map[channel][]byte{},
	}
	for _, c := range f.starts() {
		g.starts[c.position] = true
	}
	return g
}

// forget drops what was derived.
func (g graph) forget() {
	clear(g.offers)
	clear(g.served)
}

func (s *Sim) addRelease(r Release) {
	v, into := parsed(r.Version), slices.Clone(r.Channels)
	if len(into) == 0 {
		into = graphsim.UsualChannels(v)
	}
	s.at(r.At, func() {
		for _, name := range into {
			c, _ := parseChannel(name)
			s.graph.channels[c] = append(s.graph.channels[c], v)
		}
		s.graph.forget()
	})
}

func (g graph) offer(at position) *offer {
	if o := g.offers[at]; o != nil {
		return o
	}
	from := parsed(at.version)
	own, _ := parseChannel(at.channel)
	o := &offer{minor: from.Minor().String(), risks: map[string][]world.Risk{}}
	for c, releases := range g.channels {
		// A pool may trail so far that its next step is only in an earlier channel.
		if c == own || at.pool && c.group == own.group && c.minor.Compare(own.minor) < 0 {
			o.add(g.edgesFrom(c, at.version))
		}
		open := slices.ContainsFunc(releases, func(v version.Version) bool { return v.Minor() == c.minor })
		if open && (slices.ContainsFunc(releases, from.Equal) || len(g.edgesFrom(c, at.version)) > 0) {
			o.channels = append(o.channels, c.String())
		}
	}
	// Text order puts 4.17.10 before 4.17.9, which catches a client that does not sort for itself.
	slices.Sort(o.updates)
	o.updates = slices.Compact(o.updates)
	o.upgrades = slices.DeleteFunc(slices.Clone(o.updates), func(v string) bool {
		return slices.ContainsFunc(o.risks[v], func(r world.Risk) bool { return r.Always })
	})
	o.channels = slices.Compact(slices.Sorted(slices.Values(append(o.channels, at.channel))))
	g.offers[at] = o
	return o
}

func oneHop(from, to version.Version) bool {
	return from.Less(to) && minorsApart(from.Minor(), to.Minor()) <= 1
}

// minorsApart counts the steps from a up to b. The first minor of the next major is one step away.
func minorsApart(a, b version.Minor) uint64 {
	switch {
	case b.Compare(a) <= 0:
		return 0
	case a.X == b.X:
		return b.Y - a.Y
	}
	return b.X - a.X + b.Y
}
