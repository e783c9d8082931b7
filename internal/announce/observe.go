package announce

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"drover/internal/announce/clusters"
	"drover/internal/announce/plan"
	"drover/internal/client/kube"
	"drover/internal/data/clusterfile"
	"drover/internal/lib/problem"
)

// clusterTimeout keeps a cluster that does not answer from holding up the others' messages.
const clusterTimeout = 30 * time.Second

var upgradeConfigs = kube.Collection{
	Group: "upgrade.managed.openshift.io", Version: "v1alpha1", Resource: "upgradeconfigs", Namespace: "openshift-managed-upgrade-operator",
}

type upgradeConfig struct {
	Spec struct {
		UpgradeAt string `json:"upgradeAt"`
		Desired   struct {
			Version string `json:"version"`
		} `json:"desired"`
	} `json:"spec"`
}

// observation is what was read about one cluster.
type observation struct {
	marks []mark
	// mistakes are in its file, and failures are of reads.
	mistakes, failures problem.List
}

// unwatched is why a cluster's starts cannot be read, where that may well be meant.
type unwatched string

func (u unwatched) Error() string { return string(u) }

func (o *observation) fail(f *clusters.File, err error) {
	var placed problem.Problem
	if !errors.As(err, &placed) {
		placed = problem.New(f.Pos(), f.Subject(), "%v", err)
	}
	o.failures = append(o.failures, placed)
}

func (p *Pass) observeVersion(ctx context.Context, f *clusters.File, o *observation) {
	o.mistakes = append(o.mistakes, f.VersionProblems()...)
	if version := f.Spec.Version.Value; version != "" {
		p.lookUp(ctx, f, plan.Arrival(f.Name, version), o)
	}
}

func (p *Pass) observeStart(ctx context.Context, f *clusters.File, o *observation) {
	upgrade, err := p.upgradeOf(ctx, f)
	var why unwatched
	switch {
	case errors.As(err, &why):
		o.mistakes = append(o.mistakes, problem.Warn(f.Pos(), f.Subject(), "the starts of its upgrades are not announced: %s", why))
		return
	case err != nil:
		o.fail(f, err)
		return
	case upgrade == nil:
		return
	}
	message, begun, err := plan.Start(f.Name, *upgrade, p.Now)
	if err != nil {
		o.fail(f, err)
	} else if begun {
		p.lookUp(ctx, f, message, o)
	}
}

func (p *Pass) lookUp(ctx context.Context, f *clusters.File, message plan.Message, o *observation) {
	m := mark{Message: message, file: f}
	if err := m.read(ctx, p.Store); err != nil {
		o.fail(f, err)
		return
	}
	o.marks = append(o.marks, m)
}

// upgradeOf returns nil for a cluster that has none.
func (p *Pass) upgradeOf(ctx context.Context, f *clusters.File) (*plan.Upgrade, error) {
	if f.Spec.Hosted {
		return p.hostedUpgrade(ctx, f)
	}
	ctx, cancel := context.WithTimeout(ctx, clusterTimeout)
	defer cancel()
	return p.classicUpgrade(ctx, f)
}

func (p *Pass) hostedUpgrade(ctx context.Context, f *clusters.File) (*plan.Upgrade, error) {
	if f.Spec.ID == "" {
		return nil, unwatched("it has no spec.id")
	}
	client, err := f.Org.Client(ctx, p.OCM, p.Secrets)
	if err != nil {
		return nil, fmt.Errorf("log in to OCM: %w", err)
	}
	started, err := client.StartedControlPlane(ctx, f.Spec.ID)
	if err != nil {
		return nil, fmt.Errorf("read its upgrade policies: %w", err)
	}
	if started == nil {
		return nil, nil
	}
	return &plan.Upgrade{At: started.NextRun, Version: started.Version}, nil
}

func (p *Pass) classicUpgrade(ctx context.Context, f *clusters.File) (*plan.Upgrade, error) {
	client, err := p.connectTo(ctx, f)
	if err != nil {
		return nil, err
	}
	var configs []upgradeConfig
	switch err := client.List(ctx, upgradeConfigs, "", &configs); {
	case kube.IsNotFound(err):
		return nil, unwatched("it does not serve the kind UpgradeConfig")
	case err != nil:
		return nil, fmt.Errorf("read its UpgradeConfig: %w", err)
	case len(configs) > 1:
		return nil, fmt.Errorf("it has %d UpgradeConfigs in %s, where one is expected", len(configs), upgradeConfigs.Namespace)
	case len(configs) == 0:
		return nil, nil
	}
	return &plan.Upgrade{At: configs[0].Spec.UpgradeAt, Version: configs[0].Spec.Desired.Version}, nil
}

func (p *Pass) connectTo(ctx context.Context, f *clusters.File) (*kube.Client, error) {
	var access clusterfile.Cluster
	switch mistakes := p.Tree.Decode(f.Doc, &access); {
	case mistakes.Failed():
		return nil, errors.New(mistakes.Errors().Text())
	case access.ServerURL == "":
		return nil, unwatched("it has no serverUrl")
	case access.Token == nil:
		return nil, unwatched("it has no automationToken")
	}
	client, err := access.Connect(ctx, p.Kube, p.Secrets)
	if err != nil || access.Token.Path == "" {
		return client, err
	}
	// A secret that names another server holds another cluster's token, which must not be sent to this one.
	fields, err := p.Secrets.ReadAll(ctx, *access.Token)
	if err != nil {
		return nil, fmt.Errorf("automationToken: %w", err)
	}
	if server := fields["server"]; server != "" && !sameAddress(server, access.ServerURL) {
		return nil, fmt.Errorf("automationToken: the field server of %s is not this file's serverUrl", access.Token.Name())
	}
	return client, nil
}

func sameAddress(a, b string) bool {
	return strings.TrimRight(strings.TrimSpace(a), "/") == strings.TrimRight(b, "/")
}
