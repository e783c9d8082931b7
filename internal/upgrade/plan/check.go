package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"drover/internal/lib/timetext"
	"drover/internal/lib/version"
	"drover/internal/policy/brake"
)

// HoldCheck is a check that has not passed: before an upgrade, on its version, and after one, on the member.
var HoldCheck = define(Entry{
	Reason: "check", Rank: RankMember, Clears: AboutUntil,
	Message: checkMessage,
	Advice:  checkAdvice,
	Awaits:  func(h Hold) string { return "check " + h.Check.Name },
})

func checkMessage(h Hold) string {
	text := h.Check.String()
	if h.Check.Result == Pass {
		text += ", and must until " + When(h.Until)
	}
	return text + after("; see ", h.Check.URL)
}

func checkAdvice(h Hold, at Place) string {
	switch run := h.Check; {
	case run.Result == Unanswered:
		return "mend the check's source, or the check at " + h.Source + "; it holds until it passes"
	case run.Result != Fail:
		return ""
	case run.When == brake.Before:
		return "remove the cause; it is asked again before the next booking"
	}
	return "it keeps its mutexes until a later release passes; to check again, once the cause is gone: " +
		at.order(brake.OrderResume, h.Check.Version, brake.Selector{Orgs: []string{at.Org}})
}

// Result is what a check has said. Only Pass lets anything go on.
type Result string

// The results. The zero value is a check that was not asked.
const (
	Pass    Result = "pass"
	Fail    Result = "fail"
	Pending Result = "pending"
	// Unanswered is a source that could not be read, or had no data. It holds, and halts nothing.
	Unanswered Result = "unknown"
)

// Question asks a check about a member and a version: the one that it is to take, or has just taken.
type Question struct {
	Member  *Member
	Check   *brake.Check
	Version version.Version
	// ID is the same each time that one run of the check is asked about.
	ID string
}

// Answer is a check's word.
type Answer struct {
	Result  Result `json:"result,omitempty"`
	Message string `json:"message,omitempty"`
	URL     string `json:"url,omitempty"`
}

// CheckRun is one check of one upgrade, with its latest answer. It is stored before the check is first asked, so that a kill keeps its id.
type CheckRun struct {
	ID      string          `json:"id"`
	Key     string          `json:"key"`
	Name    string          `json:"name"`
	When    brake.Phase     `json:"when"`
	Version version.Version `json:"version"`
	Began   time.Time       `json:"began"`
	Answer
	// Since is when it first gave this result, with no other in between.
	Since time.Time `json:"since,omitzero"`
	// Waited is when a webhook began to be pending. Only a verdict ends that, and its timeout counts from then.
	Waited time.Time `json:"waited,omitzero"`
	// Heard is when a check after an upgrade last answered.
	Heard time.Time `json:"heard,omitzero"`
	// Done is set once a check after an upgrade has passed for long enough.
	Done bool `json:"done,omitempty"`
}

func (r *Rollout) newRun(m *Member, c *brake.Check, v version.Version, now time.Time) CheckRun {
	sum := sha256.Sum256(fmt.Appendln(nil, r.ID.Key(), m.ID, c.Key, v, now.Unix()))
	return CheckRun{ID: hex.EncodeToString(sum[:16]), Key: c.Key, Name: c.Name, When: c.When, Version: v, Began: now.UTC()}
}

func (run CheckRun) question(m *Member, c *brake.Check) Question {
	return Question{Member: m, Check: c, Version: run.Version, ID: run.ID}
}

// answered takes in an answer. A webhook that is still pending at its timeout has failed.
func (run CheckRun) answered(c *brake.Check, a Answer, now time.Time) CheckRun {
	if a.Result == "" {
		return run
	}
	switch {
	case a.Result == Pass || a.Result == Fail:
		run.Waited = time.Time{}
	case a.Result != Pending || c.Webhook == nil:
	case run.Waited.IsZero():
		run.Waited = now.UTC()
	case now.Sub(run.Waited) >= c.Webhook.Timeout:
		a.Result, a.Message = Fail, "it gave no verdict within "+timetext.Span(c.Webhook.Timeout)
	}
	if a.Result != run.Result {
		run.Since = now.UTC()
	}
	run.Answer = a
	return run
}

func (run CheckRun) String() string {
	subject := fmt.Sprintf("check %s %s the upgrade to %s", run.Name, run.When, run.Version)
	switch run.Result {
	case Pass:
		return subject + " has passed since " + When(run.Since)
	case Fail:
		return subject + " has failed" + after(": ", run.Message)
	case Pending:
		return subject + " is pending" + after(": ", run.Message)
	case Unanswered:
		return subject + " has no answer" + after(": ", run.Message)
	}
	return subject + " has not been asked yet; only apply and run call a webhook"
}

func (run CheckRun) event(kind EventKind, m *Member) Event {
	why := run.String()
	if kind == EventCheckPassed {
		why += after(": ", run.Message)
	}
	of := run.ID + "/" + run.Since.Format(time.RFC3339)
	return Event{Kind: kind, Member: m, Of: of, Own: true, Version: run.Version, Why: why + after(" ", run.URL)}
}

func runOf(runs []CheckRun, c *brake.Check, v version.Version) int {
	return slices.IndexFunc(runs, func(run CheckRun) bool { return run.Key == c.Key && run.Version.Equal(v) })
}

// withRun returns a copy of the runs that has this one, in place of any of the same check and version.
func withRun(runs []CheckRun, run CheckRun) []CheckRun {
	runs = slices.Clone(runs)
	for i, other := range runs {
		if other.Key == run.Key && other.Version.Equal(run.Version) {
			runs[i] = run
			return runs
		}
	}
	return append(runs, run)
}

// TakeAnswers brings the members' memory and the rollout's failures up to what checks have said. It returns what is new.
func (r *Rollout) TakeAnswers(questions []Question, answers []Answer, now time.Time) (events []Event) {
	for i, q := range questions {
		if q.Check.When == brake.Before {
			events = append(events, q.Member.takeBefore(q, answers[i], now)...)
			continue
		}
		at := now
		if answers[i].Result == Fail {
			// A resume sets aside the failures up to its own time, and this one is newer whatever the clocks say.
			at = later(now, r.resumed(q.Member, q.Version, "").Add(time.Nanosecond))
		}
		for _, e := range q.Member.takeAfter(q, answers[i], at) {
			if e.failure == nil || r.noteFailure(e) {
				events = append(events, e)
			}
		}
	}
	return append(events, r.trip(now)...)
}
