package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// These stand for "seen before there was anything to deploy", so that the first commit, image or build is a change
// rather than a first sighting.
const (
	noText  = `""`
	noBuild = `{"number": 0, "result": null}`
)

// verdict is what one watch asks for.
type verdict struct {
	// value is to be stored, unless it is empty.
	value       string
	fire        bool
	ref, reason string
	wait        *Wait
	err         error
}

func judge(w Watch) verdict {
	switch {
	case w.Unknown:
		return verdict{}
	case w.Unanswered:
		return judgeUnanswered(w)
	case w.Trigger == Configs:
		return judgeConfig(w)
	case w.Trigger == MovingCommits:
		return judgeText(w, w.Commit, commitURL(w.URL, w.Commit))
	case w.Trigger == Images:
		return judgeImages(w)
	}
	return judgeJob(w)
}

// judgeUnanswered notes a new target as having nothing yet. Its first deploy fails for the same cause,
// and what arrives afterwards must not pass for a first sighting.
func judgeUnanswered(w Watch) verdict {
	switch {
	case w.Stored != "":
		return verdict{}
	case w.Trigger == UpstreamJobs:
		return verdict{value: noBuild}
	}
	return verdict{value: noText}
}

func commitURL(repository, commit string) string { return repository + "/commit/" + commit }

func judgeConfig(w Watch) verdict {
	if w.Config.Same {
		return verdict{}
	}
	if w.Config.Held {
		return verdict{wait: &Wait{Reason: SLOBreached, Breaches: w.Config.Breaches}}
	}
	v := verdict{value: w.Config.Document, fire: true, ref: w.Ref, reason: w.Config.DataURL}
	if w.Config.Auto {
		v.reason += " [auto-promotion]"
	}
	return v
}

// judgeText is the rule for a stored string: record it at first sight, and fire when it differs.
func judgeText(w Watch, current, reason string) verdict {
	if w.Stored == "" {
		return verdict{value: Quoted(current)}
	}
	var stored string
	if json.Unmarshal([]byte(w.Stored), &stored) != nil {
		return verdict{err: errors.New("the stored value is not a string")}
	}
	if stored == current {
		return verdict{}
	}
	return verdict{value: Quoted(current), fire: true, ref: w.Commit, reason: reason}
}

func judgeImages(w Watch) verdict {
	if len(w.Missing) == 0 {
		return judgeText(w, w.Tag, commitURL(w.URL, w.Commit)+" build "+strings.Join(w.Images, ", "))
	}
	v := verdict{wait: &Wait{Reason: ImagesMissing, Tag: w.Tag, Missing: w.Missing}}
	if w.Stored == "" {
		v.value = noText
	}
	return v
}

func judgeJob(w Watch) verdict {
	job := w.Job
	var v verdict
	switch {
	case !job.Built:
		v.wait = &Wait{Reason: NoBuild, Job: job.Name}
	case job.Result == "":
		v.wait = &Wait{Reason: BuildRunning, Job: job.Name, Build: job.Number}
	case job.Result != "SUCCESS":
		v.wait = &Wait{Reason: BuildFailed, Job: job.Name, Build: job.Number, Result: job.Result}
	}
	if w.Stored == "" {
		v.value = noBuild
		if job.Result != "" {
			v.value = job.Record
		}
		return v
	}
	var stored struct {
		Number *int64 `json:"number"`
	}
	if json.Unmarshal([]byte(w.Stored), &stored) != nil || stored.Number == nil {
		return verdict{err: errors.New("the stored value is not a build with a number")}
	}
	// A lower number counts too: a job's history can be wiped.
	if v.wait != nil || *stored.Number == job.Number {
		return v
	}
	v = verdict{value: job.Record, fire: true, ref: w.Ref, reason: fmt.Sprintf("%s/%d", job.URL, job.Number)}
	if job.Commit != "" {
		v.ref, v.reason = job.Commit, commitURL(w.URL, job.Commit)+" via "+v.reason
	}
	return v
}
