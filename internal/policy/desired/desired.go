// Package desired turns datafiles and OCM labels into the planner's types.
// Each mistake is kept with the part of the fleet that it stops.
package desired

import (
	"context"
	"fmt"
	"slices"

	"drover/internal/client/oauth"
	"drover/internal/data/secret"
	"drover/internal/lib/problem"
	"drover/internal/policy/rollout"
)

// Fleet is every usable organization, in the order of their files.
type Fleet struct {
	Orgs []*Org
	// FromLogin is set where there are no datafiles, so that other organizations may exist.
	FromLogin bool
	// Problems stop no usable organization: files that were left out, and
	// mistakes that no rollout depends on. Those of the tree are not among them.
	Problems problem.List
}

// Org returns the organization with this id, or nil.
func (f *Fleet) Org(id string) *Org {
	if i := slices.IndexFunc(f.Orgs, func(o *Org) bool { return o.ID == id && !o.IsFleet }); i >= 0 {
		return f.Orgs[i]
	}
	return nil
}

// Inherit reports whether any file inherits from the organization or fleet.
func (f *Fleet) Inherit(from *Org) bool {
	return slices.ContainsFunc(f.Orgs, func(other *Org) bool { return slices.Contains(other.Inherits, from) })
}

// Environment is one OCM API. Its organizations share one value.
type Environment struct {
	Name, URL string
	Login     Login
	// User is set in its place where the user's own login serves.
	User *oauth.Credentials
	// AddonAPI is "v1" or "v2", unless AddonProblems stop the add-on rollouts.
	AddonAPI      string
	AddonProblems problem.List
	// Telemeter is nil if there is none, or none that can be used.
	Telemeter *Telemeter
}

// Login is an OAuth client.
type Login struct {
	TokenURL, ClientID string
	Secret             secret.Ref
}

// Credentials reads the login's secret.
func (l Login) Credentials(ctx context.Context, secrets secret.Reader) (oauth.Credentials, error) {
	value, err := secrets.Read(ctx, l.Secret)
	if err != nil {
		return oauth.Credentials{}, fmt.Errorf("the secret of client %s: %w", l.ClientID, err)
	}
	return oauth.Credentials{TokenURL: l.TokenURL, ClientID: l.ClientID, ClientSecret: value}, nil
}

// Credentials returns those of an organization's own login or, given nil, of the environment's.
func (e *Environment) Credentials(ctx context.Context, own *Login, secrets secret.Reader) (oauth.Credentials, error) {
	switch {
	case own != nil:
		return own.Credentials(ctx, secrets)
	case e.User != nil:
		return *e.User, nil
	}
	return e.Login.Credentials(ctx, secrets)
}

// Telemeter is a source of cluster health. It has either a token or a login.
type Telemeter struct {
	BaseURL, QueryPath string
	Token              *secret.Ref
	Login              *Login
}

// Org is an OCM organization as its file describes it.
type Org struct {
	ID, Name string
	Pos      problem.Pos
	Env      *Environment
	// Login is the organization's own, or nil.
	Login         *Login
	Health        Health
	ManagesAddons bool
	// IsFleet is set for a fleet, which is one rollout over any clusters and has no OCM organization of its own.
	IsFleet  bool
	Settings rollout.Settings
	// SettingsProblems, unless they are warnings, stop the rollouts by file and add-on.
	SettingsProblems problem.List
	Inherits         []*Org
	Clusters         []FileCluster
	// InFleets gives, for each of its clusters that a fleet names, the names of those fleets.
	InFleets map[string][]string
	// Entries are those of a fleet. Clusters has their names and policies too.
	Entries []*Entry
	// Problems, unless they are warnings, stop every rollout.
	Problems problem.List

	// Places say where the file first mentions each thing.
	Places map[Thing]problem.Pos

	disabled []string
}

// Thing is something that an organization's file names.
type Thing struct{ Kind, Name string }

// The kinds of Thing.
const (
	Pattern = "pattern"
	Sector  = "sector"
	Cluster = "cluster"
)

// Disabled reports whether the organization's file turns this kind of rollout off.
func (o *Org) Disabled(kind rollout.Kind) bool {
	return slices.Contains(o.disabled, kind.Integration())
}

// Kinds returns the kinds of rollout that the organization has.
func (o *Org) Kinds() []rollout.Kind {
	if o.IsFleet {
		return []rollout.Kind{rollout.Fleet}
	}
	return slices.DeleteFunc(rollout.Kinds(), func(k rollout.Kind) bool { return o.Disabled(k) || k == rollout.Addons && !o.ManagesAddons })
}

// Subject names it in a problem.
func (o *Org) Subject() string { return o.report().subject }

// Problem returns a failure that concerns the organization as a whole.
func (o *Org) Problem(format string, args ...any) problem.Problem {
	return problem.New(problem.Pos{}, o.report().subject, format, args...)
}

// Warning is Problem for what does not fail the run.
func (o *Org) Warning(format string, args ...any) problem.Problem {
	return problem.Warn(problem.Pos{}, o.report().subject, format, args...)
}

// Health says whether cluster health is read, and whether bad health stops soak.
type Health struct {
	Checked, Enforced bool
	// Problems mean that the source cannot be read.
	Problems problem.List
}

// FileCluster is an entry of upgradePolicyClusters. No two of an organization have the same name.
type FileCluster struct {
	Name string
	Pos  problem.Pos
	// Policy holds whatever could be read, since an invalid member still counts in its sector and mutexes.
	Policy rollout.Policy
	// Problems, unless they are warnings, stop this member alone.
	Problems problem.List
}
