// Package plan decides what a deploy publishes, whether a commit may pass to a subscriber, and when one is promoted.
package plan

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/utils/ptr"
)

// Record is one publisher's result for one commit. qontract-reconcile rejects any further key.
type Record struct {
	CheckIn       *string `json:"check_in"`
	SucceededOnce *bool   `json:"has_succeeded_once"`
	SaasFile      *string `json:"saas_file"`
	Success       bool    `json:"success"`
	Hash          *string `json:"target_config_hash"`
}

// Passed reports whether the commit was ever deployed well.
func (r *Record) Passed() bool { return r != nil && (r.Success || ptr.Deref(r.SucceededOnce, false)) }

// Next returns the record after a deploy. r is nil for a first one. A repeated success keeps its soak.
func (r *Record) Next(success bool, saasFile, hash string, now time.Time) Record {
	layout := "2006-01-02 15:04:05.000000+00:00"
	if now.Nanosecond() < int(time.Microsecond) {
		layout = "2006-01-02 15:04:05+00:00"
	}
	next := Record{CheckIn: new(now.UTC().Format(layout)), SucceededOnce: new(success || r.Passed()), SaasFile: &saasFile, Success: success, Hash: &hash}
	if success && r != nil && r.Success && ptr.Deref(r.CheckIn, "") != "" {
		next.CheckIn = r.CheckIn
	}
	return next
}

// Since returns when its soak began; zero for an old record that does not say.
func (r *Record) Since() (time.Time, error) {
	text := strings.Replace(ptr.Deref(r.CheckIn, ""), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, text); err == nil || text == "" {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("check_in %q is not a time", ptr.Deref(r.CheckIn, ""))
}
