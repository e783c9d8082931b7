package upgrade

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"reflect"
	"slices"
	"strings"

	"drover/internal/policy/desired"
	"drover/internal/runtime/state"
	"drover/internal/upgrade/plan"
)

const (
	// HomesPrefix is followed by an organization's id.
	HomesPrefix = "drover/organizations/"
	homesFormat = 1
	// homeAttempts bounds how often the record is changed again after someone else's change.
	homeAttempts = 5
)

// homes is the record of an organization id, with a home for each gateway that has it.
type homes struct {
	Format int    `json:"format"`
	Homes  []home `json:"homes"`
}

// home says where an organization's state is. Keys hold the environment's name, which changes with
// a renamed datafile or with --data, and a second set of keys would forget every brake.
type home struct {
	// Env is the name in its keys.
	Env     string `json:"env"`
	Gateway string `json:"gateway"`
	// OtherEnvs are the further names that its environment has had.
	OtherEnvs []string `json:"otherEnvs,omitempty"`
	// SplitEnvs are those of them with ledgers of their own, whose halts still count.
	SplitEnvs []string `json:"splitEnvs,omitempty"`
	// Names are all that the organization has been called, since orders and rules may use any.
	Names []string `json:"names"`
}

func (h home) hasEnv(name string) bool { return h.Env == name || slices.Contains(h.OtherEnvs, name) }

// find returns the index of an environment's home, or -1.
func (h homes) find(env *desired.Environment) int {
	if i := slices.IndexFunc(h.Homes, func(known home) bool { return known.hasEnv(env.Name) }); i >= 0 {
		return i
	}
	return slices.IndexFunc(h.Homes, func(known home) bool { return known.Gateway == gatewayOf(env) })
}

func gatewayOf(env *desired.Environment) string {
	u, err := url.Parse(env.URL)
	if err != nil {
		return ""
	}
	return strings.ToLower(u.Host) + strings.TrimRight(u.Path, "/")
}

// settle returns the record with a home for the organization. Unclaimed are the environments
// that the store has keys of, for this id, and that no home accounts for.
func (h homes) settle(org *desired.Org, unclaimed []string) (homes, home) {
	next := homes{Format: homesFormat, Homes: slices.Clone(h.Homes)}
	i := h.find(org.Env)
	if i < 0 {
		fresh := home{Env: org.Env.Name}
		if len(unclaimed) > 0 && !slices.Contains(unclaimed, fresh.Env) {
			fresh.Env = unclaimed[0]
		}
		fresh.SplitEnvs = slices.DeleteFunc(slices.Clone(unclaimed), func(env string) bool { return env == fresh.Env })
		fresh.OtherEnvs = slices.Clone(fresh.SplitEnvs)
		i, next.Homes = len(next.Homes), append(next.Homes, fresh)
	}

	found := &next.Homes[i]
	found.Gateway = gatewayOf(org.Env)
	if !found.hasEnv(org.Env.Name) {
		found.OtherEnvs = append(slices.Clip(found.OtherEnvs), org.Env.Name)
	}
	if !slices.Contains(found.Names, org.Name) {
		found.Names = append(slices.Clip(found.Names), org.Name)
	}
	return next, *found
}

// findHome returns where an organization's state is, and whether that is news. With keep, it records that.
// A pass that only brakes starts no home, but adds its names to one that exists: its order may use them.
func (p *Pass) findHome(ctx context.Context, org *desired.Org, keep bool) (found home, renamed bool, err error) {
	// A fleet has no environment that could be renamed.
	if org.IsFleet {
		return home{Env: org.Env.Name}, false, nil
	}
	for range homeAttempts {
		found, renamed, err = p.tryHome(ctx, org, keep)
		if !errors.Is(err, state.ErrConflict) {
			break
		}
	}
	return found, renamed, err
}

func (p *Pass) tryHome(ctx context.Context, org *desired.Org, keep bool) (found home, renamed bool, err error) {
	var stored homes
	revision, err := state.LoadOwn(ctx, p.store, HomesPrefix+org.ID, homesFormat, &stored)
	if err != nil {
		return home{}, false, err
	}
	known := func(env string) bool {
		return slices.ContainsFunc(stored.Homes, func(h home) bool { return h.hasEnv(env) })
	}

	var unclaimed []string
	if stored.find(org.Env) < 0 {
		byOrg, err := p.storedEnvs.Get(ctx, struct{}{}, func() (map[string][]string, error) { return storedEnvs(ctx, p.store) })
		if err != nil {
			return home{}, false, fmt.Errorf("look for its state under other environment names: %w", err)
		}
		unclaimed = slices.DeleteFunc(slices.Clone(byOrg[org.ID]), known)
	}
	next, found := stored.settle(org, unclaimed)
	used := stored.find(org.Env) >= 0 || len(unclaimed) > 0
	if keep && (used || !p.onlyBrakes) && !reflect.DeepEqual(next, stored) {
		_, err = state.Save(ctx, p.store, HomesPrefix+org.ID, next, revision)
	}
	return found, found.Env != org.Env.Name && !known(org.Env.Name), err
}

// storedEnvs returns, by organization id, the environment names under which the store has a ledger or a history.
// Those with a ledger come first.
func storedEnvs(ctx context.Context, store state.Store) (map[string][]string, error) {
	envs := map[string][]string{}
	for _, root := range []string{ledgerPrefix, ""} {
		for _, kind := range plan.Kinds() {
			prefix := root + kind.Integration() + "/"
			keys, err := store.List(ctx, prefix)
			if err != nil {
				return nil, err
			}
			for _, key := range keys {
				place := strings.TrimPrefix(key, prefix)
				if kind == plan.Addons {
					place = path.Dir(place)
				}
				env, id := path.Dir(place), path.Base(place)
				if !slices.Contains(envs[id], env) {
					envs[id] = append(envs[id], env)
				}
			}
		}
	}
	return envs, nil
}

// findOwnHome finds the organization's home, for the rest of the pass.
func (o *orgPass) findOwnHome(ctx context.Context) error {
	found, renamed, err := o.pass.findHome(ctx, o.org, o.pass.apply)
	if renamed {
		o.note(o.org.Warning("the state knows its environment %s as %s, and goes on with the soak, halts and lock of that name", o.org.Env.Name, found.Env))
	}
	o.home, o.result.Aliases = found, found.Names
	return err
}

// failures returns a rollout's failures, with those in the ledgers of the environment's other names.
func (h home) failures(ctx context.Context, store state.Store, id plan.ID, own []plan.Failure) ([]plan.Failure, error) {
	all := slices.Clip(own)
	for _, env := range h.SplitEnvs {
		id.StoredEnv = env
		other, err := loadLedger(ctx, store, id)
		if err != nil {
			return nil, err
		}
		for _, f := range other.Failures {
			if !slices.ContainsFunc(all, f.Same) {
				all = append(all, f)
			}
		}
	}
	return all, nil
}
