package jobs

import (
	"cmp"
	"context"
	"strings"

	"drover/internal/announce"
	"drover/internal/app/workspace"
	"drover/internal/client/kube"
	"drover/internal/client/ocm"
	"drover/internal/client/slack"
	"drover/internal/lib/problem"
	"drover/internal/runtime/notify"
	"drover/internal/runtime/state"
)

var errNoClusterFiles = problem.Usagef("this needs cluster files: give --data")

// AnnouncementsConfig says what is announced, and where Slack is.
type AnnouncementsConfig struct {
	announce.Options
	// SlackAPI replaces Slack's own address.
	SlackAPI string
}

// Announcements is the job that tells Slack of starts and new versions. Its clients outlast a pass.
type Announcements struct {
	workspace *workspace.Workspace
	config    AnnouncementsConfig
	ocm       *ocm.Pool
	kube      *kube.Pool
}

// NewAnnouncements contacts nothing yet.
func NewAnnouncements(w *workspace.Workspace, cfg AnnouncementsConfig) *Announcements {
	return &Announcements{workspace: w, config: cfg, ocm: w.NewOCMClients(), kube: w.NewKubeClients()}
}

// Prepare returns what opens a pass over loaded data. It fails only for bad usage.
func (a *Announcements) Prepare(d workspace.Data, store state.Store) (func() *announce.Pass, error) {
	switch {
	case a.config.Internal && a.config.External:
		return nil, problem.Usagef("give --internal or --external, or neither for both")
	case d.Tree == nil:
		return nil, errNoClusterFiles
	}
	host := a.workspace.Host
	bot := notify.Slack{API: cmp.Or(a.config.SlackAPI, slackAPI(host.Getenv)), UserAgent: host.UserAgent()}
	return func() *announce.Pass {
		return &announce.Pass{
			Options: a.config.Options, Tree: d.Tree, Secrets: d.Secrets, Store: store, OCM: a.ocm, Kube: a.kube, Slack: bot, Now: host.Now(), Problems: d.Problems,
		}
	}, nil
}

// Pass makes one pass. Without apply, it writes nothing.
func (a *Announcements) Pass(ctx context.Context, apply bool) (*announce.Result, error) {
	d, err := a.workspace.Load(ctx, announce.Schemas())
	if err != nil {
		return nil, err
	}
	store, err := a.workspace.StoreFor(ctx, apply)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	open, err := a.Prepare(d, store)
	if err != nil {
		return nil, err
	}
	return open().Run(ctx, apply), nil
}

func slackAPI(getenv func(string) string) string {
	if strings.EqualFold(getenv("GOV_SLACK"), "true") {
		return slack.GovAPI
	}
	return slack.API
}
