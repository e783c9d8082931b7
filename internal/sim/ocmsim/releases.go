package ocmsim

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/version"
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
		release.At, err = parseDate(row[0])
		k.succeed(err)
		if len(k.problems) > 0 {
			line, _ := rows.FieldPos(0)
			return nil, fmt.Errorf("line %d: %s", line, k.problems.Text())
		}
		releases = append(releases, release)
	}
}

func parseDate(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 2027-01-04 or 2027-01-04T09:00:00Z", text)
}

type channel struct {
	group string
	minor version.Minor
}

func (c channel) String() string { return c.group + "-" + c.minor.String() }

func parseChannel(name string) (channel, bool) {
	group, rest, _ := strings.Cut(name, "-")
	minor, ok := version.ParseMinor(rest)
	return channel{group, minor}, ok && slices.Contains([]string{"stable", "fast", "candidate", "eus"}, group)
}

// graph holds the releases that have appeared, and remembers what it has derived from them.
type graph struct {
	channels map[channel][]version.Version
	offers   map[position]*offer
}

// position is where a cluster or a node pool stands.
type position struct {
	version, channel string
	pool             bool
}

// offer is what is open from a position. It never changes, so replies may share it.
type offer struct {
	minor              string
	upgrades, channels []string
}

func newGraph() graph {
	return graph{channels: map[channel][]version.Version{}, offers: map[position]*offer{}}
}

func (s *Sim) addRelease(r Release) {
	v := parsed(r.Version)
	var into []channel
	for _, name := range r.Channels {
		c, _ := parseChannel(name)
		into = append(into, c)
	}
	if m := v.Minor(); into == nil {
		into = []channel{{"stable", m}, {"stable", version.Minor{X: m.X, Y: m.Y + 1}}}
	}
	s.at(r.At, func() {
		for _, c := range into {
			s.graph.channels[c] = append(s.graph.channels[c], v)
		}
		clear(s.graph.offers)
	})
}

func (g graph) offer(at position) *offer {
	if o := g.offers[at]; o != nil {
		return o
	}
	from := parsed(at.version)
	own, _ := parseChannel(at.channel)
	o := &offer{minor: from.Minor().String()}
	var upgrades []version.Version
	for c, releases := range g.channels {
		hops := slices.DeleteFunc(slices.Clone(releases), func(v version.Version) bool { return !oneHop(from, v) })
		// A pool may trail so far that its next step is only in an earlier channel.
		if c == own || at.pool && c.group == own.group && c.minor.Compare(own.minor) < 0 {
			upgrades = append(upgrades, hops...)
		}
		open := slices.ContainsFunc(releases, func(v version.Version) bool { return v.Minor() == c.minor })
		if open && (len(hops) > 0 || slices.ContainsFunc(releases, from.Equal)) {
			o.channels = append(o.channels, c.String())
		}
	}
	for _, v := range upgrades {
		o.upgrades = append(o.upgrades, v.String())
	}
	// Text order puts 4.17.10 before 4.17.9, which catches a client that does not sort for itself.
	slices.Sort(o.upgrades)
	o.upgrades = slices.Compact(o.upgrades)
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
