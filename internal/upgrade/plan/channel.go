package plan

import (
	"strings"

	"drover/internal/version"
)

// considerChannel moves a member that has reached its channel's minor to the
// next channel, where the next minor's releases are.
func (p *pass) considerChannel(m *Member) {
	if p.ID.Kind == Addons || m.Channels.Asked() && len(m.Channels.Value) == 0 {
		return
	}
	group, minor, ok := SplitChannel(m.Channel)
	if !ok || m.Version.Minor().Compare(minor) < 0 || m.Memory.backingOff(SortChannel, p.now) || p.channelFrozen(m) {
		return
	}
	if !m.Channels.Asked() {
		p.need(m, NeedChannels)
		return
	}
	next := nextChannel(group, minor, m.Channels.Value)
	if next != "" && m.Channels.Remembered() {
		p.need(m, NeedChannels)
		return
	}
	// Room comes before the channel for a hosted cluster, and for any whose slot is near.
	_, near := p.slot(m)
	if next != "" && p.idleConfirmed(m, m.Hosted || near) {
		p.Actions = append(p.Actions, Action{Kind: SwitchChannel, Member: m, Channel: next})
	}
}

// NextChannel returns the channel that the member is due to switch to, if it is known to have one.
func (m *Member) NextChannel() string {
	if group, minor, ok := SplitChannel(m.Channel); ok && m.Version.Minor().Compare(minor) >= 0 {
		return nextChannel(group, minor, m.Channels.Value)
	}
	return ""
}

// SplitChannel takes a name such as stable-4.17 apart.
func SplitChannel(channel string) (group string, minor version.Minor, ok bool) {
	group, line, _ := strings.Cut(channel, "-")
	minor, ok = version.ParseMinor(line)
	return group, minor, ok && group != ""
}

func nextChannel(group string, from version.Minor, offered []string) string {
	step := version.Minor{X: from.X, Y: from.Y + 1}
	if group == "eus" {
		step.Y += step.Y % 2
	}
	for _, minor := range [...]version.Minor{step, {X: from.X + 1}} {
		for _, channel := range offered {
			if g, m, ok := SplitChannel(channel); ok && g == group && m == minor {
				return channel
			}
		}
	}
	return ""
}
