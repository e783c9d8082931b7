// Package version holds semantic versions as small values that compare quickly.
package version

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// Version is a release. The zero value means unknown and sorts below all others.
// Compare with Compare or Equal, not ==.
type Version struct {
	v *semver.Version
}

// Parse reads a strict semantic version such as 4.17.9 or 4.18.0-rc.2.
func Parse(text string) (Version, error) {
	v, err := semver.StrictNewVersion(text)
	if err != nil {
		return Version{}, fmt.Errorf("%q is not a version such as 4.17.9", text)
	}
	return Version{v}, nil
}

// Plain returns a version that a person has typed as drover writes it: without spaces, or Kubernetes' leading v.
func Plain(text string) string { return strings.TrimPrefix(strings.TrimSpace(text), "v") }

// ParseTarget also takes a minor, for its first release, and a leading v.
func ParseTarget(text string) (Version, error) {
	text = Plain(text)
	if _, isMinor := ParseMinor(text); isMinor {
		text += ".0"
	}
	return Parse(text)
}

// MustParse is Parse for text that is known to be a version.
func MustParse(text string) Version {
	return Version{semver.MustParse(text)}
}

// IsZero reports whether the version is unknown.
func (v Version) IsZero() bool { return v.v == nil }

func (v Version) String() string {
	if v.v == nil {
		return ""
	}
	return v.v.Original()
}

// Compare orders by semver: 4.16.9 < 4.16.10 < 4.17.0-rc.2 < 4.17.0.
func (v Version) Compare(o Version) int {
	switch {
	case v.v == o.v:
		return 0
	case v.v == nil:
		return -1
	case o.v == nil:
		return 1
	}
	return v.v.Compare(o.v)
}

// Less reports whether v is older than o.
func (v Version) Less(o Version) bool { return v.Compare(o) < 0 }

// Equal reports whether both are the same release.
func (v Version) Equal(o Version) bool { return v.Compare(o) == 0 }

// Min returns the older of two versions.
func Min(a, b Version) Version {
	if b.Less(a) {
		return b
	}
	return a
}

// MarshalText writes the version as it was read.
func (v Version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads a version; empty text is the unknown one.
func (v *Version) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*v = Version{}
		return nil
	}
	*v, err = Parse(string(text))
	return err
}

// Minor is a release line such as 4.17.
type Minor struct {
	X, Y uint64
}

// Minor returns the version's release line.
func (v Version) Minor() Minor {
	if v.v == nil {
		return Minor{}
	}
	return Minor{v.v.Major(), v.v.Minor()}
}

// ParseMinor reads a release line such as 4.17.
func ParseMinor(text string) (Minor, bool) {
	major, minor, _ := strings.Cut(text, ".")
	x, okX := plainNumber(major)
	y, okY := plainNumber(minor)
	if !okX || !okY {
		return Minor{}, false
	}
	return Minor{x, y}, true
}

func plainNumber(text string) (uint64, bool) {
	n, err := strconv.ParseUint(text, 10, 64)
	return n, err == nil && (text[0] != '0' || text == "0")
}

func (m Minor) String() string {
	return strconv.FormatUint(m.X, 10) + "." + strconv.FormatUint(m.Y, 10)
}

// Compare orders release lines.
func (m Minor) Compare(o Minor) int {
	return cmp.Or(cmp.Compare(m.X, o.X), cmp.Compare(m.Y, o.Y))
}
