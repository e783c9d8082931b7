package shard

import "testing"

func TestEachKeyIsInTheReferencesShardAlone(t *testing.T) {
	for key, want := range map[string][]int{"saas-shop": {0, 1, 0, 2, 3}, "saas-billing": {0, 1, 2, 3, 3}} {
		for i, count := range []int{1, 2, 3, 5, 7} {
			for id := range count {
				if got := (Shard{Count: count, ID: id}).Has(key); got != (id == want[i]) {
					t.Errorf("%s in shard %d of %d: %v, but it belongs to %d", key, id, count, got, want[i])
				}
			}
		}
	}
}
