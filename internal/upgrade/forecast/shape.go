package forecast

import (
	"fmt"
	"reflect"
	"time"

	"drover/internal/lib/cron"
	"drover/internal/lib/pyregex"
	"drover/internal/lib/version"
	"drover/internal/policy/brake"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/route"
)

// shapeOf returns a text that is equal for members which differ only in their names, or in what the forecast
// itself changes; see classKey for that. It is derived from the type, so that a new planner input cannot be missed.
func shapeOf(m *plan.Member) string {
	fixed := *m
	fixed.Identity = plan.Identity{}
	fixed.Version, fixed.Available, fixed.Channel, fixed.Risks, fixed.Restrictions = version.Version{}, nil, "", nil, nil
	fixed.Pools.Value, fixed.Agreed.Value, fixed.Channels.Value = nil, nil, nil
	fixed.Upgrades, fixed.Memory, fixed.Doubted = plan.Fact[[]plan.Upgrade]{}, plan.Memory{}, false
	return string(appendValue(nil, reflect.ValueOf(fixed)))
}

// outwardShapeOf is shapeOf less what only a member's own turn reads. Whatever is not named here keeps
// stand-ins apart, so a new planner input can make a forecast slower, but not wrong.
func outwardShapeOf(m *plan.Member) string {
	outward := *m
	outward.Policy.Schedule, outward.Policy.SoakDays, outward.Policy.Blocked, outward.Policy.GateApprovals = nil, 0, nil, nil
	outward.Terms = brake.Terms{Limits: brake.Limits{Halt: m.Terms.Halt}}
	for _, o := range m.Terms.Orders {
		if o.Kind == brake.OrderSkip {
			outward.Terms.Orders = append(outward.Terms.Orders, o)
		}
	}
	outward.Gates, outward.Findings, outward.Roles, outward.Catalogue = plan.Fact[[]plan.Gate]{}, plan.Fact[[]plan.Hold]{}, plan.Fact[[]plan.RoleJob]{}, nil
	outward.Preflight = plan.Fact[[]plan.Fault]{}
	return shapeOf(&outward)
}

// appendValue spells out a value by its content, where fmt would give addresses.
func appendValue(text []byte, v reflect.Value) []byte {
	if v.IsZero() {
		return append(text, ',')
	}
	if v.CanInterface() {
		switch known := v.Interface().(type) {
		case version.Version, time.Time, *time.Location, *cron.Schedule, *pyregex.Pattern:
			return fmt.Appendf(text, "%q,", known)
		case *route.Graph:
			return fmt.Appendf(text, "%p,", known)
		case *brake.Order:
			return fmt.Appendf(text, "%q,", known.ID)
		}
	}
	text = append(text, '(')
	switch v.Kind() {
	case reflect.Pointer:
		text = appendValue(text, v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			text = appendValue(text, v.Field(i))
		}
	case reflect.Slice:
		for i := range v.Len() {
			text = appendValue(text, v.Index(i))
		}
	default:
		text = fmt.Appendf(text, "%#v", v)
	}
	return append(text, ')')
}
