package plan

import (
	"math"
	"slices"
	"time"

	"drover/internal/lib/timetext"
)

// MaxDeploys is how many deploys of a target are remembered.
const MaxDeploys = 500

// Deploy is a change of a target's commit, or of its result.
type Deploy struct {
	// Number counts the deploys in the order in which they were recorded.
	Number  int       `json:"number"`
	Commit  string    `json:"commit"`
	Success bool      `json:"success"`
	Began   time.Time `json:"began"`
	Ended   time.Time `json:"ended"`
}

// Timeline is what a target has run, oldest first.
type Timeline []Deploy

// With adds a deploy where it began: one that waited long for its rollout may end after its successor.
func (t Timeline) With(d Deploy) (next Timeline, changed bool) {
	at := len(t)
	for at > 0 && t[at-1].Began.After(d.Began) {
		at--
	}
	if at > 0 && t[at-1].Commit == d.Commit && t[at-1].Success == d.Success {
		return t, false
	}
	d.Number = t.count() + 1
	next = slices.Insert(slices.Clone(t), at, d)
	return next[max(0, len(next)-MaxDeploys):], true
}

func (t Timeline) count() (n int) {
	for _, d := range t {
		n = max(n, d.Number)
	}
	return n
}

// first returns the index of a commit's first deploy, or -1.
func (t Timeline) first(commit string) int {
	return slices.IndexFunc(t, func(d Deploy) bool { return d.Commit == commit })
}

// Ran reports whether a deploy of the commit has succeeded.
func (t Timeline) Ran(commit string) bool {
	return slices.ContainsFunc(t, func(d Deploy) bool { return d.Commit == commit && d.Success })
}

// checkIn returns when the commit's present run of successes began, as its Record would. It is zero if its last deploy failed.
func (t Timeline) checkIn(commit string) (since time.Time) {
	for _, d := range t {
		switch {
		case d.Commit != commit:
		case !d.Success:
			since = time.Time{}
		case since.IsZero():
			since = d.Ended
		}
	}
	return since
}

// rolledBack reports whether the commit was taken out after its last deploy. It may come back inside its fix, but must not go on alone.
func (t Timeline) rolledBack(commit string, containing map[string]bool) bool {
	for _, d := range slices.Backward(t) {
		if d.Commit == commit {
			break
		}
		if !containing[d.Commit] {
			return true
		}
	}
	return false
}

// History gives the children of each commit. Where it lacks one, a commit soaks only while it is itself deployed.
type History map[string][]string

// NewHistory takes the parents of each commit.
func NewHistory(parents map[string][]string) History {
	h := History{}
	for commit, list := range parents {
		for _, parent := range list {
			h[parent] = append(h[parent], commit)
		}
	}
	return h
}

// Contains reports whether a commit is the ancestor itself, or descends from it.
func (h History) Contains(commit, ancestor string) bool { return h.containing(ancestor)[commit] }

// containing returns the commit and its descendants.
func (h History) containing(commit string) map[string]bool {
	found := map[string]bool{}
	for queue := []string{commit}; len(queue) > 0; queue = queue[1:] {
		if !found[queue[0]] {
			found[queue[0]] = true
			queue = append(queue, h[queue[0]]...)
		}
	}
	return found
}

// soak adds up the time between two moments in which one of the commits was deployed well, and reports whether one still is.
// The time before the timeline counts in full, as it does for qontract-reconcile, since nothing else is known of it.
func (t Timeline) soak(commits map[string]bool, from, until time.Time) (total time.Duration, running bool) {
	start, running := from, true
	for _, d := range t {
		if d.Began.After(until) {
			break
		}
		if running {
			total += max(d.Began.Sub(start), 0)
		}
		wasRunning := running
		running, start = d.Success && commits[d.Commit], d.Ended
		if wasRunning {
			// Both the old and the new version hold the commit, so the rollout between them counts.
			start = d.Began
		}
		if start.Before(from) {
			start = from
		}
	}
	if running {
		total += max(until.Sub(start), 0)
	}
	return total, running
}

// soak is the publisher's time with its Commit, whose Record must exist.
func (p Publisher) soak(h History, until time.Time) (total time.Duration, running bool) {
	since, _ := p.Record.Since()
	if since.IsZero() {
		return 0, false
	}
	deploys := p.Deploys
	if deploys.first(p.Commit) < 0 {
		// Another program has deployed it, or an earlier release.
		deploys, _ = deploys.With(Deploy{Commit: p.Commit, Success: true, Began: since, Ended: since})
	}
	return deploys.soak(h.containing(p.Commit), since, until)
}

// soaking adds up the time of all the publishers.
func (s Subscriber) soaking(commit string, now time.Time) (Wait, bool) {
	var have float64
	adding := 0
	for _, p := range s.publishers() {
		soak, running := p.soak(s.History, now)
		have += float64(soak) / float64(day)
		if running {
			adding++
		}
	}
	lack := float64(s.SoakDays) - have
	if lack <= 1e-9 {
		return Wait{}, false
	}
	w := waitf(Soaking, "%.7s has soaked %g of %d days", commit, math.Floor(have*10)/10, s.SoakDays)
	if adding > 0 {
		w.Until = now.UTC().Add(time.Duration(min(lack, 100*365) / float64(adding) * float64(day))).Round(time.Second)
		w.Message += ", until " + timetext.When(w.Until)
	}
	return w, true
}

// Since returns the commits that the publishers are on, and those that they have deployed after a commit's first deploy, newest first.
func (s Subscriber) Since(commit string) (commits []string) {
	seen := map[string]bool{commit: true}
	add := func(c string) {
		if !seen[c] {
			seen[c] = true
			commits = append(commits, c)
		}
	}
	for _, p := range s.publishers() {
		add(p.Commit)
		for _, d := range slices.Backward(p.Deploys[p.Deploys.first(commit)+1:]) {
			add(d.Commit)
		}
	}
	return commits
}

// Earlier returns the commits that have soaked behind the publishers' own, newest first.
// Every publisher has deployed each of them well and has contained it ever since, and the subscriber's ref does not.
func (s Subscriber) Earlier(now time.Time) (commits []string) {
	publishers := s.publishers()
	for _, commit := range s.Since(s.Ref) {
		containing := s.History.containing(commit)
		fit := !containing[s.Ref] && !slices.Contains(s.Blocked, commit)
		var total time.Duration
		for _, p := range publishers {
			since := p.Deploys.checkIn(commit)
			fit = fit && containing[p.Commit] && !since.IsZero() && !p.Deploys.rolledBack(commit, containing)
			if fit {
				soak, _ := p.Deploys.soak(containing, since, now)
				total += soak
			}
		}
		if fit && float64(total)/float64(day) >= float64(s.SoakDays) {
			commits = append(commits, commit)
		}
	}
	// The publisher may have deployed a commit again after its descendants, which are newer all the same.
	depth := map[string]int{}
	for _, commit := range commits {
		depth[commit] = len(s.History.containing(commit))
	}
	slices.SortStableFunc(commits, func(a, b string) int { return depth[a] - depth[b] })
	return commits
}
