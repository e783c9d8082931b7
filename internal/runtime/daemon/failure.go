package daemon

import (
	"maps"
	"slices"
	"time"

	"drover/internal/lib/problem"
)

// Failure is a job whose passes fail, as a whole or in some of its tasks.
type Failure struct {
	Job   string    `json:"job"`
	Since time.Time `json:"since"`
	// Tasks are those that fail. There are none where no pass can start.
	Tasks []string `json:"tasks,omitempty"`
	// Cause is that of the job, or of the first of Tasks.
	Cause string `json:"cause"`
}

// streak is failures in a row. Its zero value is none.
type streak struct {
	since time.Time
	cause string
}

// extend takes the first error for the cause.
func (s *streak) extend(problems problem.List, now time.Time) {
	if s.cause == "" {
		s.since = now
	}
	s.cause = "the log has the cause"
	if errs := problems.Errors(); len(errs) > 0 {
		s.cause = errs[0].Error()
	}
}

// Failures returns the jobs whose latest pass failed. It may be called from any goroutine.
func (d *Daemon[D]) Failures() (failures []Failure) {
	for i, job := range d.jobs {
		if f := job.failure(); f.Cause != "" {
			f.Job = d.cfg.Jobs[i].Name
			failures = append(failures, f)
		}
	}
	return failures
}

// Skips reports whether the latest pass of a job could not start. It may be called from any goroutine.
func (d *Daemon[D]) Skips(name string) bool {
	job := d.jobs[slices.IndexFunc(d.cfg.Jobs, func(j Job[D]) bool { return j.Name == name })]
	job.mu.Lock()
	defer job.mu.Unlock()
	return job.skipping
}

func (j *jobState) failure() Failure {
	j.mu.Lock()
	defer j.mu.Unlock()
	f := Failure{Since: j.failing.since, Cause: j.failing.cause}
	if f.Cause != "" {
		return f
	}
	for _, key := range slices.Sorted(maps.Keys(j.tasks)) {
		t := j.tasks[key]
		if t.gone || t.failing.cause == "" {
			continue
		}
		if f.Tasks == nil {
			f.Since, f.Cause = t.failing.since, t.failing.cause
		}
		if t.failing.since.Before(f.Since) {
			f.Since = t.failing.since
		}
		f.Tasks = append(f.Tasks, key)
	}
	return f
}

// Failed reports whether a read or a write failed for any integration.
func (o Outcome) Failed() bool {
	return slices.Contains(slices.Collect(maps.Values(o.Verdicts)), Failed)
}
