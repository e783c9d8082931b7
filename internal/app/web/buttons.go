package web

import "drover/internal/upgrade/report"

// button leads to the form of an order.
type button struct{ Label, URL string }

// BrakeButtons are what a person can do about a banner.
func (q *request) BrakeButtons(report.Brake) []button { return nil }
