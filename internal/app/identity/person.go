// Package identity says who is asking the service, and which orders they may give.
package identity

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"drover/internal/policy/brake"
)

// Role is what someone may do. Every role can read.
type Role string

// The roles.
const (
	Reader Role = "reader"
	// Operator gives and lifts all orders but approvals, which are the Approver's.
	Operator Role = "operator"
	Approver Role = "approver"
)

// Roles returns them all.
func Roles() []Role { return []Role{Reader, Operator, Approver} }

// ErrForbidden is returned, wrapped, for an order that a person may not give or lift.
var ErrForbidden = errors.New("not permitted")

// Grant is roles, and where they count. An empty Match is everywhere.
type Grant struct {
	Roles []Role         `json:"roles"`
	Match brake.Selector `json:"match"`
}

// Person is whoever is asking. The zero value has no name, and only reads.
type Person struct {
	// Name has been verified.
	Name   string  `json:"name"`
	Grants []Grant `json:"grants"`
}

// RoleFor returns the role that gives and lifts orders of a kind.
func RoleFor(kind brake.OrderKind) Role {
	if kind == brake.OrderApprove {
		return Approver
	}
	return Operator
}

// Can reports whether the person may give orders of a kind anywhere at all.
func (p Person) Can(kind brake.OrderKind) bool {
	return slices.ContainsFunc(p.Grants, func(g Grant) bool { return slices.Contains(g.Roles, RoleFor(kind)) })
}

// May says why the person may not give or lift an order. Its selectors must name what one of their grants names, or less.
func (p Person) May(order brake.Order) error {
	role := RoleFor(order.Kind)
	var bounds []string
	for _, g := range p.Grants {
		if !slices.Contains(g.Roles, role) {
			continue
		}
		if g.Match.Includes(order.Match) {
			return nil
		}
		bounds = append(bounds, strings.TrimSpace(g.Match.Flags()))
	}
	switch {
	case p.Name == "":
		return fmt.Errorf("%w: this access only reads, and an order needs a person with the role %s", ErrForbidden, role)
	case len(bounds) == 0:
		return fmt.Errorf("%w: %s lacks the role %s", ErrForbidden, p.Name, role)
	}
	return fmt.Errorf("%w: %s is an %s only for orders with %s", ErrForbidden, p.Name, role, strings.Join(bounds, ", or with "))
}

type personKey struct{}

// With returns a context that carries the person.
func With(ctx context.Context, p Person) context.Context {
	return context.WithValue(ctx, personKey{}, p)
}

// From returns the person that the Gate has let in.
func From(ctx context.Context) Person {
	p, _ := ctx.Value(personKey{}).(Person)
	return p
}
