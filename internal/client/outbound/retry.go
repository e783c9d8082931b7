package outbound

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"
)

// Policy says how patiently a call is repeated.
type Policy struct {
	Attempts int
	// FirstPause comes before the second attempt, and doubles for each further one. Each pause varies by 20%.
	FirstPause time.Duration
	// LongestPause is the most that a server may ask for. Beyond it the call fails,
	// since coming back sooner than asked would only add load.
	LongestPause time.Duration
	// Sleep waits between attempts. It may be nil.
	Sleep func(context.Context, time.Duration) error
}

// Quick waits out a short rate limit, and leaves a long one to the next pass.
var Quick = Policy{Attempts: 3, FirstPause: 200 * time.Millisecond, LongestPause: 5 * time.Second}

// ErrMended is returned by an attempt that has removed the cause of its failure, as by a new login.
// The next attempt comes at once and is not counted, so the caller must bound how often it says this.
var ErrMended = errors.New("the cause of the failure is gone")

// Do repeats an attempt while its failure may be a passing one: a broken connection, 408, 429 or 5xx.
// An attempt that knows better marks its error as Permanent or Passing.
func (p Policy) Do(ctx context.Context, attempt func() error) error {
	if p.Sleep == nil {
		p.Sleep = Sleep
	}
	for retries := 0; ; {
		err := attempt()
		if errors.Is(err, ErrMended) {
			continue
		}
		if err == nil {
			return nil
		}
		v := judge(err)
		if !v.passing || v.pause > p.LongestPause || retries+1 >= p.Attempts {
			return err
		}
		pause := p.FirstPause << retries
		pause = pause*4/5 + rand.N(pause*2/5)
		if stopped := p.Sleep(ctx, max(pause, v.pause)); stopped != nil {
			return fmt.Errorf("%w; not retried: %w", err, stopped)
		}
		retries++
	}
}

// Retry is Quick.Do for an attempt with a result.
func Retry[T any](ctx context.Context, attempt func() (T, error)) (T, error) {
	return RetryBy(ctx, Quick, attempt)
}

// RetryBy is Do for an attempt with a result. Its error says so if all attempts were used.
func RetryBy[T any](ctx context.Context, policy Policy, attempt func() (T, error)) (T, error) {
	var result T
	tries := 0
	err := policy.Do(ctx, func() (err error) {
		tries++
		result, err = attempt()
		return err
	})
	if err != nil && tries == policy.Attempts {
		return result, fmt.Errorf("%w (tried %d times)", err, tries)
	}
	return result, err
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// verdict is an error, and whether another attempt may mend it.
type verdict struct {
	error
	passing bool
	pause   time.Duration
}

func (v verdict) Unwrap() error { return v.error }

// Permanent marks an error that another attempt cannot mend, or must not. It leaves nil as it is.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return verdict{error: err}
}

// Passing marks an error that another attempt may mend, after at least this pause.
func Passing(err error, pause time.Duration) error { return verdict{err, true, pause} }

func judge(err error) verdict {
	if marked, ok := errors.AsType[verdict](err); ok {
		return marked
	}
	if s, ok := errors.AsType[Status](err); ok {
		v := verdict{passing: s >= 500 || s == http.StatusTooManyRequests || s == http.StatusRequestTimeout}
		if r, ok := errors.AsType[*refusal](err); ok {
			v.pause = r.pause
		}
		return v
	}
	// A host that hangs has had its time: more attempts would only hold up the pass.
	late := errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled)
	return verdict{passing: !late && !Untrusted(err) && !errors.Is(err, http.ErrSchemeMismatch)}
}

// Untrusted reports whether a server's certificate could not be verified.
func Untrusted(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted
}
