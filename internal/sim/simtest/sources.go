package simtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"
	"time"
)

// CheckRule is one check of a rule. Its name must be a metric's, and unique in the scenario.
type CheckRule struct {
	Name           string
	After, Webhook bool
	For            time.Duration
}

func (c CheckRule) entry() object {
	entry := object{"name": c.Name, "when": "before"}
	if c.After {
		entry["when"], entry["for"] = "after", c.For.String()
	}
	if c.Webhook {
		entry["webhook"] = object{"url": address + "/hook", "secret": object{"path": "hook", "field": "secret"}}
	} else {
		entry["prometheus"] = object{"url": address, "query": c.Name + `{cluster="$cluster",version="$version"}`, "max": 0.5}
	}
	return entry
}

// Result is what the source of a check says.
type Result string

// The results. Only a webhook is ever pending.
const (
	Pass    Result = "pass"
	Fail    Result = "fail"
	Pending Result = "pending"
	Down    Result = "down"
	NoData  Result = "no data"
)

// Trouble is a time in which a check does not pass. An empty name matches all.
type Trouble struct {
	Check, Cluster, Version string
	From, Until             time.Time
	Result                  Result
}

// Answer is one entry of the sources' log.
type Answer struct {
	At time.Time
	// ID is empty for a query.
	ID, Check, Cluster, Version string
	Result                      Result
}

// sources plays Prometheus and the webhooks, in process.
type sources struct {
	scenario *Scenario
	now      func() time.Time

	mu  sync.Mutex
	log []Answer
	// jobs has, by id, when each webhook was first called, and its verdict once there is one.
	jobs map[string]Answer
}

var queryPattern = regexp.MustCompile(`^(\w+)\{cluster="(.+)",version="(.+)"\}$`)

func (s *sources) RoundTrip(r *http.Request) (*http.Response, error) {
	question := Answer{At: s.now()}
	if parts := queryPattern.FindStringSubmatch(r.URL.Query().Get("query")); parts != nil {
		question.Check, question.Cluster, question.Version = parts[1], parts[2], parts[3]
	} else if r.Body == nil || json.NewDecoder(r.Body).Decode(&question) != nil || question.ID == "" {
		return nil, fmt.Errorf("%s is neither a check's query nor a call with an id", r.URL)
	}

	const vector = `{"status": "success", "data": {"resultType": "vector", "result": [%s]}}`
	reply := httptest.NewRecorder()
	switch result := s.answer(question); {
	case result == Down:
		// Any other status of an outage would have drover spare the remaining requests, in no fixed order.
		reply.WriteHeader(http.StatusInternalServerError)
	case result == NoData:
		fmt.Fprintf(reply, vector, "")
	case question.ID != "":
		fmt.Fprintf(reply, `{"result": %q}`, result)
	case result == Pass:
		fmt.Fprintf(reply, vector, `{"metric": {}, "value": [0, "0"]}`)
	default:
		fmt.Fprintf(reply, vector, `{"metric": {}, "value": [0, "1"]}`)
	}
	return reply.Result(), nil
}

func (s *sources) answer(a Answer) Result {
	s.mu.Lock()
	defer s.mu.Unlock()
	a.Result = Pass
	if i := slices.IndexFunc(s.scenario.Troubles, a.meets); i >= 0 {
		a.Result = s.scenario.Troubles[i].Result
	}
	if a.ID != "" && (a.Result == Pass || a.Result == Fail) {
		a.Result = s.runJob(a)
	}
	s.log = append(s.log, a)
	return a.Result
}

// runJob keeps a webhook pending for a while, and then to its first verdict.
func (s *sources) runJob(a Answer) Result {
	job, started := s.jobs[a.ID]
	if !started {
		job = Answer{At: a.At, Result: Pending}
	}
	if job.Result == Pending && a.At.Sub(job.At) >= s.scenario.JobDuration {
		job.Result = a.Result
	}
	s.jobs[a.ID] = job
	return job.Result
}

func (a Answer) meets(t Trouble) bool {
	named := cmp.Or(t.Check, a.Check) == a.Check && cmp.Or(t.Cluster, a.Cluster) == a.Cluster && cmp.Or(t.Version, a.Version) == a.Version
	return named && !a.At.Before(t.From) && a.At.Before(t.Until)
}

// pendingAt reports whether a webhook was left pending by a pass at this time.
func (s *sources) pendingAt(at time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range slices.Backward(s.log) {
		if a.At.Before(at) {
			break
		}
		if a.Result == Pending {
			return true
		}
	}
	return false
}

func (s *sources) answers() []Answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.log)
}
