package version

import (
	"cmp"
	"fmt"
)

// Goal is one release or, where Version is zero, any release of a minor.
type Goal struct {
	Minor   Minor
	Version Version
}

// ParseGoal reads a goal such as 4.20 or 4.20.3, perhaps with a leading v.
func ParseGoal(text string) (Goal, error) {
	bare := Plain(text)
	if minor, isMinor := ParseMinor(bare); isMinor {
		return Goal{Minor: minor}, nil
	}
	v, err := Parse(bare)
	if err != nil {
		return Goal{}, fmt.Errorf("%q is not a minor such as 4.20, or a version such as 4.20.3", text)
	}
	return Goal{Minor: v.Minor(), Version: v}, nil
}

// IsZero reports that there is no goal.
func (g Goal) IsZero() bool { return g.Minor == Minor{} && g.Version.IsZero() }

func (g Goal) String() string {
	if g.IsZero() {
		return ""
	}
	return cmp.Or(g.Version.String(), g.Minor.String())
}

// Place is negative for a version below the goal, zero for one that meets it, and positive for one beyond.
func (g Goal) Place(v Version) int {
	if g.Version.IsZero() {
		return v.Minor().Compare(g.Minor)
	}
	return v.Compare(g.Version)
}

// First is the lowest version that meets the goal, candidates included.
func (g Goal) First() Version {
	if g.Version.IsZero() {
		return MustParse(g.Minor.String() + ".0-0")
	}
	return g.Version
}

// Below reports whether the goal ends before another. A minor goes further than any one of its releases.
func (g Goal) Below(other Goal) bool {
	if c := g.Minor.Compare(other.Minor); c != 0 {
		return c < 0
	}
	return !g.Version.IsZero() && (other.Version.IsZero() || g.Version.Less(other.Version))
}
