package capi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"drover/internal/client/kube"
	"drover/internal/data/datarepo"
	"drover/internal/lib/version"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/provider"
)

const (
	branchPrefix = "drover-upgrade-"
	requestLabel = "drover-upgrade"

	// These begin the states of an upgrade that the Cluster does not show yet.
	stateRequested, stateMerged, stateWritten = "requested in ", "merged in ", "written to "
)

// filed is what the data repository holds for a Cluster.
type filed struct {
	// version is the manifest's, on the default branch or on disk.
	version version.Version
	// request is the page of drover's open request, if there is one.
	request string
	// state describes a version that is in the manifest.
	state string
}

// changeOf returns the change of a Cluster, without edits. There is at most one open request for it.
func changeOf(c *cluster) datarepo.Change {
	return datarepo.Change{Key: "cluster-version/" + c.Metadata.UID, BranchPrefix: branchPrefix, Labels: []string{requestLabel}}
}

func isWorkingTree(repo datarepo.Repo) bool { return repo.String() == datarepo.WorkingTree().String() }

// repo refuses the working tree for a member with a request. That would look closed there, and its mutexes free.
func (p *entry) repo(m *plan.Member) (datarepo.Repo, error) {
	if p.access.Repo == nil {
		return nil, errors.New("versionFile needs a data repository, and this command has none")
	}
	repo, err := p.access.Repo()
	if err != nil || !isWorkingTree(repo) {
		return repo, err
	}
	for _, s := range m.Memory.Seen {
		if strings.HasPrefix(s.State, stateRequested) || strings.HasPrefix(s.State, stateMerged) {
			return nil, fmt.Errorf("its upgrade to %s was %s, which the working tree does not show; give --repo", s.Version, s.State)
		}
	}
	return repo, nil
}

func (p *entry) pathOf(c *cluster) string {
	return p.ClusterAPI.Manifest(c.Metadata.Namespace, c.Metadata.Name)
}

func (p *entry) editOf(c *cluster, apply func(*manifest) ([]byte, error)) []datarepo.Edit {
	name := c.Metadata.key()
	return []datarepo.Edit{{Doc: p.ClusterAPI.FleetFile, Other: p.pathOf(c), Apply: func(src []byte) ([]byte, error) {
		m, err := openManifest(src, name)
		if err != nil {
			return nil, err
		}
		return apply(m)
	}}}
}

// look reads the manifest by previewing an edit that changes nothing, which also finds the request.
func (p *entry) look(ctx context.Context, repo datarepo.Repo, c *cluster) (found filed, err error) {
	found.state = stateMerged + repo.String()
	if isWorkingTree(repo) {
		found.state = stateWritten + repo.String()
	}
	change := changeOf(c)
	change.Edits = p.editOf(c, func(m *manifest) ([]byte, error) {
		found.version = m.version
		return m.src, nil
	})
	outcome, err := repo.Preview(ctx, change)
	found.request = outcome.URL
	return found, err
}

// requested returns the upgrade that drover has asked for in the repository, and that the Cluster does not show yet.
// The repository is read only for a member that remembers one, so a fleet at rest costs it no request.
func (p *entry) requested(ctx context.Context, m *plan.Member, c *cluster) ([]plan.Upgrade, error) {
	asked := lastAsked(m.Memory, c.target)
	if asked.IsZero() {
		return nil, nil
	}
	repo, err := p.repo(m)
	if err != nil {
		return nil, err
	}
	found, err := p.look(ctx, repo, c)
	if err != nil {
		return nil, err
	}
	var upgrades []plan.Upgrade
	if c.target.Less(found.version) {
		upgrades = append(upgrades, plan.Upgrade{
			ID: found.version.String(), Version: found.version, State: found.state + ", and not on the Cluster yet", Phase: plan.PhaseRunning,
			Detail: fmt.Sprintf("%s has %s, and the Cluster's target is still %s", p.pathOf(c), found.version, c.target),
		})
	}
	if found.request != "" && !found.version.Equal(asked) {
		upgrades = append(upgrades, plan.Upgrade{ID: asked.String(), Version: asked, State: stateRequested + found.request, Phase: plan.PhaseBooked})
	}
	return upgrades, nil
}

// lastAsked returns the latest version other than the target that was written, or may have been.
func lastAsked(memory plan.Memory, target version.Version) version.Version {
	for _, in := range slices.Backward(memory.Intents) {
		if !in.Version.Equal(target) {
			return in.Version
		}
	}
	for _, s := range memory.Seen {
		if !s.Version.Equal(target) {
			return s.Version
		}
	}
	return version.Version{}
}

// request edits the manifest. A dry run comes first, since a version that the webhook refuses would wedge the tool that applies it.
func (p *entry) request(ctx context.Context, c *cluster, a plan.Action, guard func() error) error {
	repo, err := p.repo(a.Member)
	if err != nil {
		return err
	}
	// The right to patch is optional where drover only edits files.
	err = p.patch(ctx, c, a.Version, kube.PatchOptions{FieldManager: fieldManager, DryRun: true}, guard)
	if err != nil && !kube.IsForbidden(err) {
		return err
	}
	found, err := p.look(ctx, repo, c)
	if err != nil {
		return err
	}
	if err := p.checkFiled(c, found.version, a.Version); err != nil {
		return err
	}

	change := changeOf(c)
	change.Title = fmt.Sprintf("Upgrade %s to %s", a.Member.Name, a.Version)
	change.CommitMessage = change.Title
	change.Description = fmt.Sprintf("Merging this starts the upgrade of Cluster %s from %s to %s, which cannot be undone.\n\n"+
		"drover closes this request if it is not merged by the end of the cluster's slot.", a.Member.Name, a.From, a.Version)
	change.Edits = p.editOf(c, func(m *manifest) ([]byte, error) {
		if err := p.checkFiled(c, m.version, a.Version); err != nil {
			return nil, err
		}
		return m.with(a.Version)
	})
	if err := guard(); err != nil {
		return err
	}
	if _, err := repo.Propose(ctx, change); err != nil {
		// Of its several writes, any may have landed.
		return provider.UnknownOutcome(err)
	}
	return nil
}

// checkFiled refuses a manifest that does not say what the decision was made on.
func (p *entry) checkFiled(c *cluster, filed, wanted version.Version) error {
	path := p.pathOf(c)
	switch {
	case filed.IsZero():
		return fmt.Errorf("versionFile: %s is not in the data repository", path)
	case filed.Equal(c.target), filed.Equal(wanted):
		return nil
	case c.target.Less(filed):
		return &provider.Refusal{Err: fmt.Errorf("%s has %s, which the Cluster does not show yet", path, filed), Busy: true}
	}
	return fmt.Errorf("%s has %s, and the Cluster has %s; bring the file up to date, or correct versionFile", path, filed, c.target)
}

// withdraw closes the request, and then looks whether it was merged first.
func (p *entry) withdraw(ctx context.Context, m *plan.Member, c *cluster) error {
	repo, err := p.repo(m)
	if err != nil {
		return err
	}
	_, failure := repo.Propose(ctx, changeOf(c))
	found, err := p.look(ctx, repo, c)
	switch {
	case err != nil:
		return provider.UnknownOutcome(errors.Join(failure, err))
	case found.request != "":
		return errors.Join(fmt.Errorf("%s is still open", found.request), failure)
	case c.target.Less(found.version):
		return &provider.Refusal{Err: errors.New("the request has been merged"), Outdated: true}
	}
	return nil
}
