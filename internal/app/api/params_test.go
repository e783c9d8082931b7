package api

import "testing"

func FuzzAQueryMeansTheSameWhenSentAgain(f *testing.F) {
	f.Add("to=4.18.0&horizon=30d&assumeRelease=4.18.1@2027-01-12&orgId=a&orgId=b&rollout=fleet&at=2027-01-04T08:00:00Z")
	f.Fuzz(func(t *testing.T, query string) {
		var first, second Forecast
		if first.params().decode(query) != nil {
			return
		}
		sent := first.params().encode().Encode()
		if err := second.params().decode(sent); err == nil && second.params().encode().Encode() != sent {
			t.Errorf("%q became %q", sent, second.params().encode().Encode())
		}
	})
}
