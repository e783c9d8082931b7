package ocm

import "time"

const (
	// DefaultConcurrency is how many requests may be in flight at first, when no bound is given.
	DefaultConcurrency = 32
	// MaxConcurrency is how far that may rise.
	MaxConcurrency = 256
)

const (
	// roundsToGrow is how many times each slot must be served to win one more, after trouble.
	roundsToGrow = 2
	// slowAnswer is the sign of a gateway that queues requests, and does not refuse them.
	slowAnswer = time.Second
	// waryFor is how long the limit rises only slowly after a 429 or a failure.
	waryFor = time.Hour
	// forgetAfter is how long a raised limit outlives the last answer, so that no pass opens with a burst.
	forgetAfter = 10 * time.Second
)

// bound is how many requests a Limiter lets be in flight, and how that number moves.
type bound struct {
	// Only a 429 takes limit below usual, and nothing takes it above most.
	limit, usual, most int
	// answered counts the requests served since the limit last moved.
	answered int
	halvings int
	// troubled is the time of the last 429 or failure.
	troubled, lastAnswer time.Time
}

// grow adds a slot for each answer, which doubles the limit in a round trip. After trouble it is far slower.
func (b *bound) grow(now time.Time) {
	b.answered++
	calm := b.limit >= b.usual && now.Sub(b.troubled) > waryFor
	if calm || b.answered >= roundsToGrow*b.limit {
		b.limit, b.answered = min(b.limit+1, b.most), 0
	}
}

// shrink gives up only the slot of the request that has ended, so those that hang leave the others their room.
func (b *bound) shrink() {
	if b.limit > b.usual {
		b.limit, b.answered = b.limit-1, 0
	}
}

// halve also gives up all of a rise at once.
func (b *bound) halve(now time.Time) {
	b.limit = max(min(b.limit/2, b.usual), 1)
	b.answered, b.troubled = 0, now
	b.halvings++
}

// resume is called for a request that finds none in flight.
func (b *bound) resume(now time.Time) {
	if now.Sub(b.lastAnswer) > forgetAfter {
		b.limit = min(b.limit, b.usual)
	}
}
