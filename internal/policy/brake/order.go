package brake

import "drover/internal/runtime/order"

// An order's form lives in package order, below the journal that records it.
type (
	// Order is a person's word, kept in the state.
	Order = order.Order
	// OrderKind is what an order does.
	OrderKind = order.Kind
	// Selector picks clusters, for a rule or an order.
	Selector = order.Selector
	// Subject is a cluster as selectors see it.
	Subject = order.Subject
	// Org is an organization as selectors see it.
	Org = order.Org
	// Delivery is a target of a saas file as selectors see it.
	Delivery = order.Delivery
	// Job is something that a freeze can cover.
	Job = order.Job
	// Jobs is what a freeze covers.
	Jobs = order.Jobs
)

// The kinds of order, and the jobs.
const (
	OrderFreeze   = order.Freeze
	OrderHalt     = order.Halt
	OrderResume   = order.Resume
	OrderExpedite = order.Expedite
	OrderAccept   = order.Accept
	OrderApprove  = order.Approve
	OrderSkip     = order.Skip

	Upgrades   = order.Upgrades
	Triggers   = order.Triggers
	Promotions = order.Promotions
)
