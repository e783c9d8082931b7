package discover

import (
	"net/http"
	"testing"

	"drover/internal/client/ocm"
)

func TestGoneNeedsADenialThatNothingContradicts(t *testing.T) {
	others := map[string]ocm.Cluster{"other": {}}
	answer := func(status int) map[string]Fact[ocm.Cluster] {
		return map[string]Fact[ocm.Cluster]{"a": {Err: &ocm.Error{Status: status}}}
	}
	denied, live := answer(http.StatusNotFound), map[string]ocm.Subscription{"sub": {ClusterID: "a", Status: "Active"}}
	for name, c := range map[string]struct {
		world        World
		gone, failed bool
	}{
		"denied":                  {world: World{Clusters: others, Probes: denied}, gone: true},
		"not asked":               {world: World{Clusters: others}},
		"OCM lists nothing":       {world: World{Probes: denied}},
		"its subscription lives":  {world: World{Clusters: others, Probes: denied, Subscriptions: live}},
		"the question is refused": {world: World{Clusters: others, Probes: answer(http.StatusForbidden)}, failed: true},
	} {
		if gone, err := c.world.Gone("a"); gone != c.gone || (err != nil) != c.failed {
			t.Errorf("%s: got %v, %v", name, gone, err)
		}
	}
}
