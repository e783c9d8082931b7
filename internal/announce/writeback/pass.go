// Package writeback moves spec.version in a cluster's file up to the version that OCM says it runs.
package writeback

import (
	"context"
	"slices"

	"drover/internal/announce/clusters"
	"drover/internal/announce/plan"
	"drover/internal/client/ocm"
	"drover/internal/data/appinterface"
	"drover/internal/data/datarepo"
	"drover/internal/data/secret"
	"drover/internal/lib/parallel"
	"drover/internal/lib/problem"
)

const (
	// Reference is the integration of qontract-reconcile that does this among much else. Files turn the write-back off by its name.
	Reference  = "ocm-clusters"
	orgsAtOnce = 10
)

// Schemas returns the kinds of datafile that a pass reads.
func Schemas() []string { return slices.Concat(clusters.Schemas(), datarepo.Schemas) }

// Pass is one comparison of all cluster files with OCM.
type Pass struct {
	Tree    *appinterface.Tree
	Secrets secret.Reader
	OCM     *ocm.Pool
	Repo    func() (datarepo.Repo, error)
	// AutoMerge is the label that lets the request merge unreviewed, if one was asked for.
	AutoMerge string
	// Problems are those of loading the data.
	Problems problem.List
}

// Run makes the pass. Without apply, it writes nothing.
func (p *Pass) Run(ctx context.Context, apply bool) *Result {
	files, mistakes := clusters.Load(p.Tree)
	result := NewResult(apply, slices.Concat(p.Problems, mistakes))
	files = covered(files, result)
	rosters := p.observe(ctx, files, result)
	var moves []*move
	for _, f := range files {
		roster, read := rosters[f.Org]
		if !read {
			continue
		}
		if m := decide(f, roster, result); m != nil {
			moves = append(moves, m)
		}
	}
	if !result.unsure(moves) {
		p.write(ctx, moves, result)
	}
	result.Problems = append(problem.List{}, result.Problems.Sorted()...)
	return result
}

// covered returns the files that take part, and can be compared.
func covered(files []*clusters.File, result *Result) (sound []*clusters.File) {
	for _, f := range files {
		if f.Disabled(Reference) || f.Org.Disabled(Reference) {
			continue
		}
		result.Clusters++
		switch {
		case f.Spec == nil:
			result.Problems = append(result.Problems, problem.New(f.Pos(), f.Subject(), "it has ocm and no spec, so there is no version to keep"))
		case f.VersionProblems().Failed():
			result.Problems = append(result.Problems, f.VersionProblems()...)
		default:
			sound = append(sound, f)
		}
	}
	return sound
}

// observe lists the clusters of the files' organizations. One that cannot be listed is left out.
func (p *Pass) observe(ctx context.Context, files []*clusters.File, result *Result) map[*clusters.Org]plan.Roster {
	var firsts []*clusters.File
	asked := map[*clusters.Org]bool{}
	for _, f := range files {
		if !asked[f.Org] {
			firsts, asked[f.Org] = append(firsts, f), true
		}
	}
	listed, errs := make([][]plan.Running, len(firsts)), make([]error, len(firsts))
	parallel.Each(orgsAtOnce, firsts, func(i int, f *clusters.File) { listed[i], errs[i] = p.list(ctx, f.Org) })
	rosters := map[*clusters.Org]plan.Roster{}
	for i, f := range firsts {
		switch {
		case errs[i] == nil:
			rosters[f.Org] = plan.NewRoster(listed[i])
		case f.Org.Name == "":
			result.fail(problem.New(f.Pos(), f.Subject(), "%v", errs[i]))
		default:
			result.fail(problem.New(problem.Pos{}, "organization "+f.Org.Name, "list its clusters: %v", errs[i]))
		}
	}
	return rosters
}

func (p *Pass) list(ctx context.Context, org *clusters.Org) ([]plan.Running, error) {
	client, err := org.Client(ctx, p.OCM, p.Secrets)
	if err != nil {
		return nil, err
	}
	listed, err := client.OrgClusters(ctx, org.ID)
	running := make([]plan.Running, len(listed))
	for i, c := range listed {
		running[i] = plan.Running{ID: c.ID, Name: c.Name, State: c.State, Version: c.Version, ChannelGroup: c.ChannelGroup}
	}
	return running, err
}

// decide returns nil for a file that stays as it is.
func decide(f *clusters.File, roster plan.Roster, result *Result) *move {
	running, found, err := roster.Find(f.Spec.ID, f.Name)
	switch {
	case err != nil:
		result.Problems = append(result.Problems, problem.New(f.Pos(), f.Subject(), "%v", err))
		return nil
	case !found:
		result.skip(f, "OCM does not list it in the organization "+f.Org.Name)
		return nil
	case running.State != "ready":
		result.skip(f, "its state is "+running.State)
		return nil
	}
	if channel := f.Spec.Channel; channel.Value != "" && running.ChannelGroup != "" && channel.Value != running.ChannelGroup {
		result.Problems = append(result.Problems, problem.Warn(channel.Pos, f.Subject(),
			"spec.channel is %s and OCM has %s; the channel is not written back", channel.Value, running.ChannelGroup))
	}
	behind, err := plan.Behind(f.Spec.Version.Value, running.Version)
	if err != nil {
		result.Problems = append(result.Problems, problem.New(f.Spec.Version.Pos, f.Subject(), "%v", err))
	}
	if !behind {
		return nil
	}
	return &move{file: f, to: running}
}
