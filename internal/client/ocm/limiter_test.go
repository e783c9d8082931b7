package ocm

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

// fill takes slots in a lane until it is kept waiting.
func fill(l *Limiter, lane string) []*slot {
	ctx, cancel := context.WithTimeout(WithLane(context.Background(), lane), time.Second)
	defer cancel()
	var held []*slot
	for {
		s, err := l.acquire(ctx)
		if err != nil {
			return held
		}
		held = append(held, s)
	}
}

func TestHangingLaneLeavesSlotsToOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewLimiter(32)
		if a, b, rest := len(fill(l, "a")), len(fill(l, "b")), len(fill(l, "")); a != 26 || b != 5 || rest != 1 {
			t.Errorf("lanes got %d and %d slots, and %d were left", a, b, rest)
		}
	})
}

func TestLimitHalvesOncePerBurstAndGrowsBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewLimiter(8)
		for i, round := range []struct{ slots, status int }{
			{8, 429}, {4, 429}, {2, 429}, {1, 429}, {1, 200}, {1, 200}, {2, 200}, {2, 200}, {3, 200},
		} {
			held := fill(l, "")
			if len(held) != round.slots {
				t.Fatalf("round %d: %d slots, want %d", i, len(held), round.slots)
			}
			for _, s := range held {
				l.release(s, round.status)
			}
		}
		for range 200 {
			s, _ := l.acquire(t.Context())
			l.release(s, 200)
		}
		if n := len(fill(l, "")); n != 8 {
			t.Errorf("grew to %d slots", n)
		}
	})
}

func TestFreedSlotGoesToTheLongestWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewLimiter(1)
		held := fill(l, "a")
		order := make(chan string)
		for _, lane := range []string{"c", "a", "b"} {
			go func() {
				s, _ := l.acquire(WithLane(t.Context(), lane))
				order <- lane
				l.release(s, 200)
			}()
			synctest.Wait()
		}
		l.release(held[0], 200)
		got := <-order + <-order + <-order
		synctest.Wait()
		if got != "cab" || len(l.lanes) != 0 {
			t.Errorf("order %s, %d lanes left", got, len(l.lanes))
		}
	})
}
