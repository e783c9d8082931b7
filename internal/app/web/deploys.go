package web

import (
	"fmt"
	"slices"

	"drover/internal/delivery/status"
	"drover/internal/delivery/trigger"
)

type deploysPage struct {
	// Running is set where the triggers job runs.
	Running bool `json:"running"`
	trigger.Document
	Ways []status.Way `json:"ways"`
	// Surveyed is set once the saas files and the state have been read.
	Surveyed bool  `json:"-"`
	Pager    pager `json:"-"`
}

func (s *site) deploys(q *request) (any, error) {
	page, result := &deploysPage{Running: s.Triggers != nil, Ways: []status.Way{}}, &trigger.Result{}
	if page.Running {
		result = s.Triggers()
	}
	page.Document = result.Document()
	words := q.words()
	page.Targets = slices.DeleteFunc(page.Targets, func(t trigger.Waiting) bool {
		return !hasAll(fmt.Sprintln(t.SaasFile, t.Environment, t.String(), t.Message), words)
	})
	if s.Deliveries != nil {
		page.addWays(s.Deliveries(), words)
	}
	switch {
	case q.api:
	case page.Surveyed:
		page.Ways, page.Pager = paged(q, page.Ways)
	default:
		page.Targets, page.Pager = paged(q, page.Targets)
	}
	return page, nil
}

// addWays keeps a way whole if one of its targets has all the words.
func (page *deploysPage) addWays(survey *status.Result, words []string) {
	if survey == nil {
		return
	}
	page.Surveyed, page.Problems = true, slices.Concat(page.Problems, survey.Problems).Sorted()
	matches := func(t *status.Target) bool {
		return hasAll(fmt.Sprintln(t.App, t.SaasFile, t.Environment, t.String(), t.Status, t.Ref, t.Wanted, t.DeployedText(), t.Publish, t.Subscribe, t.Details()), words)
	}
	for _, way := range survey.Ways() {
		if slices.ContainsFunc(way.Stages, func(s status.Stage) bool { return slices.ContainsFunc(s.Targets, matches) }) {
			page.Ways = append(page.Ways, way)
		}
	}
}
