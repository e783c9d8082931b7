package ocmsim

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"drover/internal/lib/yaml11"
)

func (s *Sim) controlRoutes(mux *http.ServeMux) {
	route := func(pattern string, h func(*http.Request) (any, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			body, err := h(r)
			answer := ok(body)
			if err != nil {
				answer = &reply{status: http.StatusBadRequest, body: map[string]string{"error": err.Error()}}
			}
			answer.write(w)
		})
	}
	route("GET /_sim/now", s.controlNow)
	route("POST /_sim/advance", s.controlAdvance)
	route("POST /_sim/faults", s.controlFaults)
	route("POST /_sim/edit/{cluster...}", s.controlEdit)
	route("GET /_sim/events", func(r *http.Request) (any, error) {
		from, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("from"), "0"))
		if err != nil {
			return nil, errors.New("from must be a number of events")
		}
		return append([]Event{}, s.EventsFrom(from)...), nil
	})
	route("GET /_sim/violations", func(*http.Request) (any, error) { return append([]Violation{}, s.Violations()...), nil })
}

func (s *Sim) controlNow(*http.Request) (any, error) {
	return map[string]string{"now": stamp(s.Now())}, nil
}

func (s *Sim) controlAdvance(r *http.Request) (any, error) {
	var by span
	if err := by.UnmarshalText([]byte(r.URL.Query().Get("by"))); err != nil {
		return nil, fmt.Errorf("by: %w", err)
	}
	s.Advance(time.Duration(by))
	return s.controlNow(r)
}

func (s *Sim) controlEdit(r *http.Request) (any, error) {
	fields, err := io.ReadAll(io.LimitReader(r.Body, maxBody))
	if err != nil {
		return nil, err
	}
	if err := s.Edit(r.PathValue("cluster"), fields); err != nil {
		return nil, err
	}
	return s.controlNow(r)
}

func (s *Sim) controlFaults(r *http.Request) (any, error) {
	var body struct {
		Faults
		RetryAfter span `json:"retry_after"`
		Lag        span `json:"lag"`
	}
	data, err := io.ReadAll(io.LimitReader(r.Body, maxBody))
	if err = cmp.Or(err, decodeStrictly(data, &body)); err != nil {
		return nil, err
	}
	f := body.Faults
	f.RetryAfter, f.Lag = time.Duration(body.RetryAfter), time.Duration(body.Lag)
	for _, rate := range f.rates() {
		if rate < 0 || rate > 1 {
			return nil, errors.New("a rate must be from 0 to 1")
		}
	}
	if status := cmp.Or(f.DryRunStatus, http.StatusOK); f.PageCap < 0 || status != http.StatusOK && status != http.StatusNoContent {
		return nil, errors.New("page_cap cannot be negative, and dry_run_status must be 200 or 204")
	}
	s.SetFaults(f)
	return s.controlNow(r)
}

// span is a duration as people write it: 90m, 2d or 1d12h.
type span time.Duration

func (d *span) UnmarshalText(text []byte) error {
	value, err := yaml11.ParseDuration(string(text))
	if value < 0 {
		return errors.New("a duration cannot be negative")
	}
	*d = span(value)
	return err
}
