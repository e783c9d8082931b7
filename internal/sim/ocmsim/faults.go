package ocmsim

import (
	"cmp"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Faults is standing misbehaviour. Each rate is a share of requests, from 0 to 1.
type Faults struct {
	// RateLimited answers 429 with Retry-After, and RateLimitedBare without.
	RateLimited     float64 `json:"rate_limited"`
	RateLimitedBare float64 `json:"rate_limited_bare"`
	// BadGateway answers 502 in HTML, and Unavailable 503.
	BadGateway  float64 `json:"bad_gateway"`
	Unavailable float64 `json:"unavailable"`
	// LostReply applies a write and then answers 504.
	LostReply float64 `json:"lost_reply"`
	// PageShift answers for a page after the first as if the list's first item had just been deleted.
	PageShift float64 `json:"page_shift"`
	// RetryAfter is sent with RateLimited, in whole seconds. Default: 1 second.
	RetryAfter time.Duration `json:"-"`
	// Lag is how long lists take to show a write that was made through the API.
	Lag time.Duration `json:"-"`
	// PageCap silently lowers the page size.
	PageCap int `json:"page_cap"`
	// DryRunStatus answers a dry run that passes: 200, or 204 by default.
	DryRunStatus int `json:"dry_run_status"`
}

// FaultKind is one way to misbehave; see the field of Faults with the same name.
type FaultKind string

// The kinds of fault.
const (
	RateLimited     FaultKind = "rate_limited"
	RateLimitedBare FaultKind = "rate_limited_bare"
	BadGateway      FaultKind = "bad_gateway"
	Unavailable     FaultKind = "unavailable"
	LostReply       FaultKind = "lost_reply"
	PageShift       FaultKind = "page_shift"
)

// Fault strikes chosen requests. LostReply passes over reads and dry runs, and PageShift over first pages.
type Fault struct {
	// Method is empty for any.
	Method string
	// Path matches the end of the request's path. In it, * stands for any text.
	Path string
	Kind FaultKind
	// Status, if Kind is empty, answers with an OCM error of this status.
	Status int
	// Skip lets so many matching requests pass first.
	Skip int
	// Times is how many requests it strikes: 0 means one, and -1 all until ClearFaults.
	Times int
}

type faultState struct {
	Faults
	injected []*Fault
	// tries counts each request's repeats. Luck depends on that, not on how concurrent requests interleave.
	tries map[uint64]uint64
}

// SetFaults replaces the standing faults.
func (s *Sim) SetFaults(f Faults) {
	defer s.lock()()
	s.faults.Faults = f
}

// Inject adds one-off faults.
func (s *Sim) Inject(faults ...Fault) {
	defer s.lock()()
	for _, f := range faults {
		f.Times = cmp.Or(f.Times, 1)
		s.faults.injected = append(s.faults.injected, &f)
	}
}

// ClearFaults ends all faults, standing and injected.
func (s *Sim) ClearFaults() {
	defer s.lock()()
	s.faults.Faults, s.faults.injected = Faults{}, nil
}

func (k FaultKind) canStrike(c *call) bool {
	switch k {
	case LostReply:
		return c.Method != http.MethodGet && !c.dryRun() && c.URL.Path != tokenPath
	case PageShift:
		return c.query.Has("page") && c.query.Get("page") != "1"
	default:
		return true
	}
}

// pick returns the fault that strikes a request, or the zero Fault.
func (f *faultState) pick(c *call, seed uint64) Fault {
	for i, in := range f.injected {
		if in.Method != "" && in.Method != c.Method || !in.Kind.canStrike(c) || !wildcard("*"+in.Path, c.URL.Path, '*', -1) {
			continue
		}
		if in.Skip > 0 {
			in.Skip--
			continue
		}
		in.Times--
		if in.Times == 0 {
			f.injected = slices.Delete(f.injected, i, i+1)
		}
		return *in
	}
	return Fault{Kind: f.roll(c, seed)}
}

func (f Faults) rates() [6]float64 {
	return [...]float64{f.RateLimited, f.RateLimitedBare, f.BadGateway, f.Unavailable, f.LostReply, f.PageShift}
}

func (f *faultState) roll(c *call, seed uint64) FaultKind {
	rates := f.rates()
	if slices.Max(rates[:]) <= 0 {
		return ""
	}
	if f.tries == nil {
		f.tries = map[uint64]uint64{}
	}
	key := hash(c.Method + c.URL.RequestURI())
	f.tries[key]++
	dice := rand.New(rand.NewPCG(seed^key, f.tries[key]))
	for i, kind := range []FaultKind{RateLimited, RateLimitedBare, BadGateway, Unavailable, LostReply, PageShift} {
		if dice.Float64() < rates[i] && kind.canStrike(c) {
			return kind
		}
	}
	return ""
}

// rejection is the reply of a fault that keeps the request from being processed, or nil.
func (f *faultState) rejection(fault Fault) *reply {
	switch {
	case fault.Kind == RateLimited:
		r := decline(http.StatusTooManyRequests, "too many requests")
		r.retryAfter = strconv.Itoa(int(math.Ceil(cmp.Or(f.RetryAfter, time.Second).Seconds())))
		return r
	case fault.Kind == RateLimitedBare:
		return decline(http.StatusTooManyRequests, "too many requests")
	case fault.Kind == BadGateway:
		return gatewayPage(http.StatusBadGateway)
	case fault.Kind == Unavailable:
		return decline(http.StatusServiceUnavailable, "the service is unavailable")
	case fault.Status != 0:
		return decline(fault.Status, "%s", strings.ToLower(http.StatusText(fault.Status)))
	}
	return nil
}

func gatewayPage(status int) *reply {
	return &reply{status: status, html: "<html><body><h1>" + http.StatusText(status) + "</h1></body></html>\n"}
}

func hash(text string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(text))
	return h.Sum64()
}
