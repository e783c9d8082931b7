package ocmsim

import (
	"cmp"
	"container/heap"
	"time"
)

// Now returns the time on the simulator's clock.
func (s *Sim) Now() time.Time {
	defer s.lock()()
	return s.now
}

// Advance moves the clock forward. Whatever falls due on the way happens at its own time.
func (s *Sim) Advance(d time.Duration) {
	defer s.lock()()
	s.advance(d)
}

// Follow makes the clock run at speed times the pace of wall, which is usually time.Now. Speed 0 stops it.
func (s *Sim) Follow(wall func() time.Time, speed float64) {
	defer s.lock()()
	s.wall, s.speed, s.wallSeen = wall, speed, wall()
}

// date is the time that answers bear. The clients of a simulator that follows the wall clock run on that,
// and would refuse to write once the simulator has been moved ahead.
func (s *Sim) date() time.Time {
	defer s.lock()()
	if s.wall != nil {
		return s.wall().UTC()
	}
	return s.now
}

// lock takes the lock and catches up with the wall clock, so that following it needs no goroutine.
func (s *Sim) lock() (unlock func()) {
	s.mu.Lock()
	if s.speed > 0 {
		wall := s.wall()
		s.advance(time.Duration(float64(wall.Sub(s.wallSeen)) * s.speed))
		s.wallSeen = wall
	}
	return s.mu.Unlock
}

func (s *Sim) advance(d time.Duration) {
	end := s.now.Add(max(d, 0))
	for len(s.timers) > 0 && !s.timers[0].at.After(end) {
		t, _ := heap.Pop(&s.timers).(timer)
		s.now = t.at
		t.run()
	}
	s.now = end
}

// at calls run when the clock reaches t, or at once if it has.
func (s *Sim) at(t time.Time, run func()) {
	if !t.After(s.now) {
		run()
		return
	}
	heap.Push(&s.timers, timer{t, s.next(), run})
}

func (s *Sim) after(d time.Duration, run func()) { s.at(s.now.Add(d), run) }

type timer struct {
	at  time.Time
	seq int
	run func()
}

// timers is a heap. Timers of the same instant run in the order in which they were set.
type timers []timer

func (h *timers) Len() int      { return len(*h) }
func (h *timers) Swap(i, j int) { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *timers) Less(i, j int) bool {
	a, b := (*h)[i], (*h)[j]
	return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.seq, b.seq)) < 0
}

func (h *timers) Push(x any) {
	t, _ := x.(timer)
	*h = append(*h, t)
}

func (h *timers) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// stamp writes a time as OCM does. Stamps sort as text.
func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
