package ordering

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"drover/internal/app/jobs"
	"drover/internal/delivery/saas"
	"drover/internal/policy/brake"
	"drover/internal/upgrade"
)

// checkNames points out what an order names and nothing has. A version may be still to come, so it is only warned of.
func (d Desk) checkNames(ctx context.Context, order brake.Order, pass *upgrade.Result, out *Outcome) error {
	if !pass.Complete() {
		return nil
	}
	if order.Kind == brake.OrderHalt || order.Kind == brake.OrderExpedite || order.Kind == brake.OrderApprove {
		if unknown := pass.UnknownVersion(order); unknown != "" {
			out.warn("%s%s", unknown, out.howToLift())
		}
	}
	if !order.Covers.Delivers() {
		if unknown := pass.UnknownNames(order.Match); len(unknown) > 0 {
			return errors.New(strings.Join(unknown, "; ") + out.howToLift())
		}
		if order.Kind == brake.OrderSkip && !picksAny(order, pass) {
			return fmt.Errorf("no cluster matches all of %s", order.Match)
		}
		return nil
	}

	// A cluster may be one that only services are deployed to.
	if _, set, err := jobs.LoadSaas(ctx, d.Upgrades.Workspace); err == nil {
		out.previewTargets(order, set)
		order.Match = unmatched(order.Match, set)
	}
	for _, unknown := range pass.UnknownNames(order.Match) {
		out.warn("%s%s", unknown, out.howToLift())
	}
	return nil
}

// checkTargets is checkNames for a freeze of delivery alone.
func checkTargets(match brake.Selector, set *saas.Set, out *Outcome) error {
	if left := unmatched(match, set); namesTargets(left) {
		out.warn("no target of a saas file has %s", left)
	}
	for _, f := range set.Files {
		if slices.ContainsFunc(f.Targets, func(t *saas.Target) bool { return match.Picks(t.Delivery()) }) {
			return nil
		}
	}
	return errors.New("no target of a saas file matches" + out.howToLift())
}

func namesTargets(match brake.Selector) bool { return len(match.Clusters) > 0 || match.ForDelivery() }

// unmatched returns those of a selector's names that no target of a saas file has.
func unmatched(match brake.Selector, set *saas.Set) brake.Selector {
	left := brake.Selector{Clusters: slices.Clone(match.Clusters), Environments: slices.Clone(match.Environments), SaasFiles: slices.Clone(match.SaasFiles)}
	drop := func(names []string, name string) []string {
		return slices.DeleteFunc(names, func(other string) bool { return other == name })
	}
	for _, f := range set.Files {
		for _, t := range f.Targets {
			target := t.Delivery()
			left.Clusters = drop(left.Clusters, target.Cluster)
			left.Environments = drop(left.Environments, target.Environment)
			left.SaasFiles = drop(left.SaasFiles, target.SaasFile)
		}
	}
	return left
}

// scopeAsOrgs keeps an order to the organizations that flags such as --ocm-env narrow a run to.
func scopeAsOrgs(scope upgrade.Scope, input upgrade.Input, known bool) (ids []string, err error) {
	if !known || input.Fleet.FromLogin || scope.Env == "" && len(scope.ExcludeOrgIDs)+len(scope.OrgIDs) == 0 {
		return scope.OrgIDs, nil
	}
	for _, org := range input.Orgs() {
		ids = append(ids, org.ID)
	}
	if len(ids) == 0 {
		return nil, errors.New("no organization or fleet is in the scope of --ocm-env, --org-id and --exclude-org-id")
	}
	return ids, nil
}
