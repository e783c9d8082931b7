package version

import "testing"

func TestVersionsOrderBySemver(t *testing.T) {
	previous := Version{}
	for _, text := range []string{"4.2.0", "4.16.9", "4.16.10", "4.17.0-rc.2", "4.17.0-rc.10", "4.17.0", "5.0.0"} {
		v := MustParse(text)
		if !previous.Less(v) || v.Less(previous) || v.String() != text {
			t.Errorf("%q must come before %q", previous, v)
		}
		previous = v
	}
}

func TestLooseFormsAreRefused(t *testing.T) {
	for _, text := range []string{"", "4.14", "v4.14.1", "4.14.01", "openshift-v4.14.1"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
	for text, want := range map[string]bool{"4.21": true, "4": false, "4.21.1": false, "4.x": false, "4.1.0-a": false} {
		if _, ok := ParseMinor(text); ok != want {
			t.Errorf("ParseMinor(%q) = %v", text, ok)
		}
	}
}
