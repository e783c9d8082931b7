package promotion

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"drover/internal/data/datarepo"
	"drover/internal/delivery/promotion/plan"
	"drover/internal/delivery/record"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/source"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/runtime/journal"
)

const commitLength = 40

// RollbackRequest is what a person asks for.
type RollbackRequest struct {
	SaasFile, Environment string
	// Template narrows the targets, and To is a commit or its start. Both may be empty.
	Template, To string
	Reason, By   string
	DryRun       bool
}

// Rollback moves the refs of a saas file in one environment back to a good commit.
type Rollback struct {
	RollbackRequest
	File    *saas.File
	Set     *saas.Set
	Source  *source.Source
	Records Records
	Repo    datarepo.Repo
	Now     time.Time
}

// Move is the rollback of one target.
type Move struct {
	problem.Pos
	Template  string `json:"resourceTemplate"`
	Name      string `json:"name,omitempty"`
	Cluster   string `json:"cluster"`
	Namespace string `json:"namespace"`
	// From is the commit that it leaves.
	From   string `json:"from,omitempty"`
	To     string `json:"ref"`
	Status Status `json:"status"`

	target *saas.Target
	facts  plan.Subscriber
}

// RollbackResult is one rollback, and also its JSON.
type RollbackResult struct {
	Applied  bool              `json:"applied"`
	Actions  []*Move           `json:"actions"`
	Edit     *datarepo.Outcome `json:"edit,omitempty"`
	Problems problem.List      `json:"problems"`
}

// NewRollbackResult returns one in which nothing moves.
func NewRollbackResult(applied bool, problems problem.List) *RollbackResult {
	return &RollbackResult{Applied: applied, Actions: []*Move{}, Problems: problems}
}

// Run edits all the targets or none, since one that the gate refuses would stop the deploy of the others.
func (r *Rollback) Run(ctx context.Context) *RollbackResult {
	result := NewRollbackResult(!r.DryRun, nil)
	fail := func(err error) {
		result.Problems = append(result.Problems, problem.New(r.File.Pos, "saas file "+r.File.Name, "%v", err))
	}
	moves, problems := r.moves(ctx)
	result.Problems = problems
	if problems.Failed() {
		return result
	}
	due := slices.DeleteFunc(slices.Clone(moves), func(m *Move) bool { return m.Status == Current })
	if len(due) == 0 {
		result.Actions = moves
		return result
	}
	outcome, err := r.propose(ctx, due)
	if err != nil {
		fail(fmt.Errorf("roll it back: %w", err))
		return result
	}
	result.Actions, result.Edit = moves, &outcome
	for _, m := range due {
		m.Status = statusOf(outcome.State)
	}
	if statusOf(outcome.State) == Done {
		if err := r.note(ctx, due); err != nil {
			fail(fmt.Errorf("the edit is made, but is not on record: %w", err))
		}
	}
	return result
}

func (r *Rollback) moves(ctx context.Context) (moves []*Move, problems problem.List) {
	targets, err := r.targets()
	var deploys record.Unit
	if err == nil {
		deploys, err = record.Load(ctx, r.Records.Store, r.File.Name, r.Environment)
	}
	if err != nil {
		return nil, problem.List{problem.New(r.File.Pos, "saas file "+r.File.Name, "%v", err)}
	}
	chosen := map[string]string{}
	for _, t := range targets {
		m, err := r.move(ctx, t, deploys.Of(t))
		if other := chosen[placeOf(t)]; err == nil && other != "" && other != m.To {
			err = fmt.Errorf("its last good commit is %.7s, and that of a target with which it shares its ref is %.7s: choose with --to", m.To, other)
		}
		if err != nil {
			problems = append(problems, problem.New(t.Pos, "target "+t.String(), "%v", err))
			continue
		}
		for _, caveat := range caveats(t, m.To) {
			problems = append(problems, problem.Warn(t.Pos, "target "+t.String(), "%s", caveat))
		}
		chosen[placeOf(t)] = m.To
		moves = append(moves, m)
	}
	return moves, problems
}

// caveats says what a person may not expect of a target's rollback to a commit.
func caveats(t *saas.Target, commit string) (all []string) {
	if !t.Pinned() {
		all = append(all, fmt.Sprintf("it stops following %s until you set its ref back", t.Ref))
	}
	if t.Held() {
		all = append(all, fmt.Sprintf("the rollback is not deployed until you mend %s: %s", t.Mistakes[0].Where(), t.Mistakes[0].Message))
	}
	if len(t.SLOs) > 0 && !slices.Contains(t.Versions().HotfixVersions, commit) {
		all = append(all, "the triggers hold the rollback while one of its SLOs is breached; in that case run deploy apply once the edit is in the data")
	}
	return all
}

func (r *Rollback) move(ctx context.Context, t *saas.Target, deploys *record.Record) (*Move, error) {
	if err := r.movable(t); err != nil {
		return nil, err
	}
	bad, good, err := r.choose(ctx, t, deploys)
	if err != nil {
		return nil, err
	}
	m := &Move{
		Pos: t.Pos, Template: t.Template.Name, Name: t.Name, Cluster: t.Namespace.Cluster.Name, Namespace: t.Namespace.Name,
		From: bad, To: good, Status: Planned, target: t,
	}
	if good == t.Ref {
		m.Status = Current
	}
	if t.Promotion == nil || m.Status == Current {
		return m, nil
	}
	m.facts = subscriber(t, r.Records.channelsAt(ctx, r.Set, t, good))
	edited := m.facts
	edited.Parents = slices.Concat(edited.Parents, edited.Repointed())
	if why := r.Records.gate(ctx, r.Source, t, edited, good, r.Now); why != "" {
		return nil, fmt.Errorf("the promotion gate would stop its deploy: %s; choose another commit with --to, or list this one in the app's hotfixVersions", why)
	}
	return m, nil
}

func (r *Rollback) propose(ctx context.Context, due []*Move) (datarepo.Outcome, error) {
	what := strings.TrimSpace(r.File.Name+" "+r.Template) + " in " + r.Environment
	// Indented, so that no line of the reason is a command to the forge.
	reason := "    " + strings.Join(strings.Fields(r.By+": "+r.Reason), " ")
	c := datarepo.Change{
		Key: "rollback:" + what, Title: "[rollback] " + what, CommitMessage: "roll back " + what, BranchPrefix: "rollback-",
		Description: "This moves the ref back to a good commit.\n\n" + reason + "\n",
	}
	for _, m := range due {
		c.Description += fmt.Sprintf("\n- `%s`: %s/commit/%s", strings.ReplaceAll(m.target.String(), "`", "'"), m.target.Template.URL, m.To)
		c.Edits = append(c.Edits, datarepo.Edit{Doc: m.target.Doc, Apply: func(src []byte) ([]byte, error) {
			return edit(src, m.target, plan.Decision{Ref: m.To, Parents: m.facts.Repointed()})
		}})
	}
	if r.DryRun {
		return r.Repo.Preview(ctx, c)
	}
	// This comes first, so that a kill leaves no rollback for the next pass to undo.
	for _, m := range due {
		if err := r.leave(ctx, m); err != nil {
			return datarepo.Outcome{}, err
		}
	}
	return r.Repo.Propose(ctx, c)
}

// leave keeps auto-promotion from bringing the bad commit back.
func (r *Rollback) leave(ctx context.Context, m *Move) error {
	if !m.target.Promotion.IsAuto() {
		return nil
	}
	facts, stored, err := r.Records.recall(ctx, m.target, m.facts, r.Now)
	if err != nil {
		return err
	}
	next := facts.Memory.Leave(m.From)
	next.Offered = nil
	return r.Records.remember(ctx, stored, next)
}

func (r *Rollback) note(ctx context.Context, moves []*Move) error {
	var entries []journal.Entry
	for _, m := range moves {
		entries = append(entries, journal.Entry{
			ID: "rollback-" + rand.Text(), At: r.Now.UTC(), Kind: journal.RolledBack, Actor: r.By,
			Env: r.Environment, Cluster: m.Cluster, From: m.From, Why: r.Reason,
			Deploy: &journal.Deploy{SaasFile: r.File.Name, Template: m.Template, Name: m.Name, Namespace: m.Namespace, Ref: m.To, Commit: m.To},
		})
	}
	return journal.Deploys.Append(ctx, r.Records.Store, entries...)
}

// WriteText prints a line for each target, and what is left to do.
func (r *RollbackResult) WriteText(w io.Writer, style term.Style) {
	var table term.Table
	for _, m := range r.Actions {
		change := fmt.Sprintf("%.7s -> %.7s", m.From, m.To)
		if m.Status == Current {
			change = fmt.Sprintf("its ref is %.7s already", m.To)
		}
		table.Add(term.Cell{Text: string(m.Status)}, term.Cell{Text: m.target.String()}, term.Cell{Text: change})
	}
	table.Write(w, style)
	next := "Nothing was changed."
	switch {
	case r.Edit == nil || r.Edit.State == datarepo.Unchanged:
	case !r.Applied:
		for line := range strings.Lines(r.Edit.Diff) {
			fmt.Fprintln(w, "    "+term.Safe(strings.TrimRight(line, "\r\n")))
		}
	case r.Edit.State == datarepo.Written:
		next = "The working tree is edited. Commit and push it to deploy the rollback."
	default:
		next = "Merge " + term.Safe(r.Edit.URL) + " to deploy the rollback."
	}
	fmt.Fprintln(w, style.Paint(term.Bold, next))
}
