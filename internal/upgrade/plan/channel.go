package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"drover/internal/lib/pyregex"
	"drover/internal/lib/version"
)

// considerChannel moves a member that has reached its channel's minor to the next channel, where the
// next minor's releases are. It reports whether it does, or has asked for what that takes.
func (p *pass) considerChannel(m *Member) bool {
	if m.Channels.Asked() && len(m.Channels.Value) == 0 {
		return false
	}
	if !m.outgrowsChannel() || m.Memory.backingOff(SortChannel, p.now) || p.channelFrozen(m) {
		return false
	}
	if !m.Channels.Asked() {
		p.need(m, NeedChannels)
		return true
	}
	next := m.NextChannel()
	if next == "" || p.channelBlocked(m, next) {
		return false
	}
	if m.Channels.Remembered() {
		p.need(m, NeedChannels)
		return true
	}
	// Room comes before the channel for a hosted cluster, and for any whose slot is near.
	_, near := p.slot(m)
	if p.idleConfirmed(m, m.Hosted || near) && p.inspected(m) {
		p.Actions = append(p.Actions, Action{Kind: SwitchChannel, Member: m, Channel: next, FromChannel: m.Channel})
	}
	return true
}

// outgrowsChannel reports whether the member has reached its channel's minor, and no target ends there.
func (m *Member) outgrowsChannel() bool {
	_, minor, ok := SplitChannel(m.Channel)
	target := &m.Terms.Target
	return ok && m.Version.Minor().Compare(minor) >= 0 && (target.IsZero() || minor.Compare(target.Minor) < 0)
}

// patchesOfMinor is how many releases of a minor, from patch 0, must be blocked for the whole minor to be.
const patchesOfMinor = 200

type closedMinor struct {
	minor version.Minor
	// patterns are the member's own, in one text.
	patterns string
}

// channelBlocked reports whether the member's patterns block every release of a channel's minor.
func (p *pass) channelBlocked(m *Member, channel string) bool {
	patterns := slices.Concat(p.Settings.Blocked, m.Policy.Blocked)
	if len(patterns) == 0 {
		return false
	}
	_, minor, _ := SplitChannel(channel)
	key := closedMinor{minor, fmt.Sprintf("%q", m.Policy.Blocked)}
	closed, known := p.closedMinors[key]
	if !known {
		closed = blockMinor(patterns, minor)
		p.closedMinors[key] = closed
	}
	return closed
}

// blockMinor also holds where a pattern cannot be run: a brake stays on.
func blockMinor(patterns []*pyregex.Pattern, minor version.Minor) bool {
	for patch := range patchesOfMinor {
		release, blocked := minor.String()+"."+strconv.Itoa(patch), false
		for _, pattern := range patterns {
			hit, err := pattern.Search(release)
			if err != nil {
				return true
			}
			blocked = blocked || hit
		}
		if !blocked {
			return false
		}
	}
	return true
}

// NextChannel returns the channel that the member is due to switch to, if it is known to have one.
func (m *Member) NextChannel() string {
	if !m.outgrowsChannel() {
		return ""
	}
	group, minor, _ := SplitChannel(m.Channel)
	return nextChannel(group, minor, m.Channels.Value)
}

// SplitChannel takes a name such as stable-4.17 apart.
func SplitChannel(channel string) (group string, minor version.Minor, ok bool) {
	group, line, _ := strings.Cut(channel, "-")
	minor, ok = version.ParseMinor(line)
	return group, minor, ok && group != ""
}

// MinorAfter returns the minor of a group's next channel, within one major.
func MinorAfter(group string, from version.Minor) version.Minor {
	next := version.Minor{X: from.X, Y: from.Y + 1}
	if group == "eus" {
		next.Y += next.Y % 2
	}
	return next
}

func nextChannel(group string, from version.Minor, offered []string) string {
	for _, minor := range [...]version.Minor{MinorAfter(group, from), {X: from.X + 1}} {
		for _, channel := range offered {
			if g, m, ok := SplitChannel(channel); ok && g == group && m == minor {
				return channel
			}
		}
	}
	return ""
}
