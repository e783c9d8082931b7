package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Stamp is a time as Python writes it: perhaps with no zone (UTC), perhaps null.
type Stamp struct {
	time.Time
}

// MarshalJSON keeps to microseconds, which is all that Python reads.
func (s Stamp) MarshalJSON() ([]byte, error) {
	if s.IsZero() {
		return []byte("null"), nil
	}
	return json.Marshal(s.UTC().Format("2006-01-02T15:04:05.999999Z07:00"))
}

// UnmarshalJSON reads a time with a T or a space, with or without a zone.
func (s *Stamp) UnmarshalJSON(data []byte) error {
	var text *string
	if err := json.Unmarshal(data, &text); err != nil || text == nil {
		return err
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, strings.Replace(*text, " ", "T", 1)); err == nil {
			s.Time = t.UTC()
			return nil
		}
	}
	return fmt.Errorf("check_in %q is not a time", *text)
}

// UnmarshalJSON refuses what is JSON but no history, since saving over it would lose it.
func (h *History) UnmarshalJSON(data []byte) error {
	var keys map[string]json.RawMessage
	if err := json.Unmarshal(data, &keys); err != nil {
		return errors.New("a soak history is a JSON object")
	}
	if len(keys) > 0 && keys["check_in"] == nil && keys["versions"] == nil {
		return errors.New("it has neither check_in nor versions, so it is no soak history")
	}
	type plain History
	if err := json.Unmarshal(data, (*plain)(h)); err != nil {
		return err
	}
	return h.check()
}

func (h *History) check() error {
	for v, history := range h.Versions {
		for workload, soak := range history.Workloads {
			if soak.Days < 0 {
				return fmt.Errorf("soak_days of %s for %s is negative", v, workload)
			}
			if soak.Reporting == nil {
				history.Workloads[workload] = Soak{Days: soak.Days, Reporting: []string{}}
			}
		}
		if history.Workloads == nil {
			h.Versions[v] = VersionHistory{Workloads: map[string]Soak{}}
		}
	}
	if h.Stats != nil && h.Stats.MinVersion.IsZero() {
		h.Stats = nil
	}
	return nil
}
