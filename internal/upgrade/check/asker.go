// Package check asks a rule's checks: Prometheus queries and webhooks.
package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"drover/internal/client/prometheus"
	"drover/internal/data/secret"
	"drover/internal/lib/memo"
	"drover/internal/lib/parallel"
	"drover/internal/lib/problem"
	"drover/internal/policy/brake"
	"drover/internal/upgrade/plan"
)

const (
	// allowance is how long an organization's checks may take in one pass. It leaves most of its lock for the rest.
	allowance = 2 * time.Minute
	// checksAtOnce is how many different checks an organization asks side by side.
	checksAtOnce = 16
)

var errOutOfTime = errors.New("the checks have used up their time in this pass")

// Access is what asking takes. Each field may be left out.
type Access struct {
	Secrets   secret.Reader
	UserAgent string
	Now       func() time.Time
	Transport http.RoundTripper
	// StandIn answers in place of every source, as in a rehearsal. No request is then made.
	StandIn func(plan.Question) plan.Answer
}

// Place is the rollout that a question comes from.
type Place struct{ Org, OrgID, Addon string }

// Asker asks the checks of one pass. It is safe for concurrent use.
type Asker struct {
	access Access
	began  time.Time

	secrets memo.Map[secret.Ref, string]
	samples memo.Map[queryKey, []prometheus.Sample]
	sources memo.Map[sourceKey, *source]
	// spent has the nanoseconds that each organization has used of its allowance.
	spent memo.Map[Place, *atomic.Int64]
}

// NewAsker returns the asker of one pass.
func NewAsker(access Access) *Asker {
	if access.Now == nil {
		access.Now = time.Now
	}
	if access.Secrets == nil {
		access.Secrets = secret.Unavailable(errors.New("there is no store of secrets"))
	}
	return &Asker{access: access, began: access.Now()}
}

// Ask returns an answer for each question. Without webhooks, those of webhooks are zero.
func (a *Asker) Ask(ctx context.Context, at Place, questions []plan.Question, webhooks bool) []plan.Answer {
	spent := a.spent.Value(Place{Org: at.Org, OrgID: at.OrgID}, func() *atomic.Int64 { return new(atomic.Int64) })
	defer func(start time.Time) { spent.Add(int64(time.Since(start))) }(time.Now())
	ctx, cancel := context.WithTimeoutCause(ctx, allowance-time.Duration(spent.Load()), errOutOfTime)
	defer cancel()

	// Each check has its own queue, so that a slow one keeps no other waiting.
	queues := map[string][]int{}
	for i, q := range questions {
		if webhooks || q.Check.Webhook == nil {
			queues[q.Check.Key] = append(queues[q.Check.Key], i)
		}
	}
	answers := make([]plan.Answer, len(questions))
	parallel.Each(checksAtOnce, slices.Collect(maps.Values(queues)), func(_ int, queue []int) {
		parallel.Each(requestsAtOnce, queue, func(_, i int) { answers[i] = a.answer(ctx, at, questions[i]) })
	})
	return answers
}

func (a *Asker) answer(ctx context.Context, at Place, q plan.Question) plan.Answer {
	if a.access.StandIn != nil {
		return a.access.StandIn(q)
	}
	ask := a.askPrometheus
	if q.Check.Webhook != nil {
		ask = a.askWebhook
	}
	answer, err := ask(ctx, at, q)
	if err == nil {
		return answer
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return plan.Answer{Result: plan.Unanswered, Message: err.Error()}
}

// TrySecrets reports the checks whose secret cannot be read, which a pass finds only once it asks them.
func (a *Asker) TrySecrets(ctx context.Context, rules []brake.Rule) (problems problem.List) {
	for _, rule := range rules {
		for _, c := range rule.Checks {
			ref := secret.Ref(c.Secret())
			if ref == (secret.Ref{}) {
				continue
			}
			if _, err := a.secret(ctx, ref); err != nil {
				problems = append(problems, problem.New(rule.Source, "check "+c.Name, "%v", err))
			}
		}
	}
	return problems
}

// secret refuses an empty one, which would go out as no token or no signature.
func (a *Asker) secret(ctx context.Context, ref secret.Ref) (string, error) {
	return a.secrets.Get(ctx, ref, func() (string, error) {
		value, err := a.access.Secrets.Read(ctx, ref)
		if err == nil && strings.TrimSpace(value) == "" {
			return "", fmt.Errorf("the %s is empty", ref.Name())
		}
		return value, err
	})
}
