// Package check asks a rule's checks: Prometheus queries and webhooks.
package check

import (
	"context"

	"drover/internal/upgrade/plan"
)

// Access is what asking takes.
type Access struct{}

// Place is the rollout that a question comes from.
type Place struct{ Org, OrgID, Addon string }

// Asker asks the checks of one pass. It is safe for concurrent use.
type Asker struct{}

// NewAsker returns the asker of one pass.
func NewAsker(Access) *Asker { return &Asker{} }

// Ask returns an answer for each question. Without webhooks, those of webhooks are zero.
func (a *Asker) Ask(_ context.Context, _ Place, questions []plan.Question, _ bool) []plan.Answer {
	answers := make([]plan.Answer, len(questions))
	for i := range answers {
		answers[i] = plan.Answer{Result: plan.Unanswered, Message: "this build cannot ask it"}
	}
	return answers
}
