package job

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestOrganizationsTakeTurnsAndOneThatHangsLosesItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all turns
		var begun atomic.Int64
		want := func(when string, n int64) {
			t.Helper()
			synctest.Wait()
			if begun.Load() != n {
				t.Errorf("%s, %d of those that waited have begun; want %d", when, begun.Load(), n)
			}
		}
		var leaves []func()
		for range orgsAtOnce {
			leaves = append(leaves, all.take(t.Context(), "prod"))
		}
		time.Sleep(time.Second)
		wait := func(ctx context.Context, env string) {
			all.take(ctx, env)
			begun.Add(1)
		}
		for range 2 * orgsAtOnce {
			go wait(t.Context(), "prod")
		}
		want("with all places taken", 0)
		leaves[0]()
		want("after one has ended", 1)
		go wait(t.Context(), "stage")
		want("with one of another environment", 2)
		stopped, stop := context.WithCancel(t.Context())
		go wait(stopped, "prod")
		stop()
		want("with one that was stopped", 3)

		time.Sleep(longestTurn - time.Second)
		want("once the first are overdue", 2+orgsAtOnce)
		leaves[1]()
		want("after an overdue one has ended", 2+orgsAtOnce)
	})
}
