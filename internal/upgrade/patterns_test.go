package upgrade

import "testing"

func TestOverreachNamesAVersionBeyondThePattern(t *testing.T) {
	for pattern, want := range map[string][2]string{
		`4.16.1`:       {"4.16.10", `^4\.16\.1$`},
		`^4\.16\.1`:    {"4.16.10", `^4\.16\.1$`},
		`4.1.*`:        {"4.24.1", `^4\.1\.`},
		`^4\.16\.1$`:   {},
		`4.16.12`:      {},
		`^4\.17\..*`:   {},
		`^4\.1[78]\.1`: {},
	} {
		also, tight := overreach(pattern)
		if got := [2]string{also, tight}; got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}
