package announce

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"drover/internal/announce/plan"
	"drover/internal/data/appinterface"
	"drover/internal/data/secret"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

const (
	workspaceSchema = "/dependencies/slack-workspace-1.yml"
	// These are the seconds and the repeats of a call, unless the workspace sets others.
	defaultTimeout = 30
	defaultRetries = 5
)

// channel is where announcements go, and under which name.
type channel struct {
	pos                       problem.Pos
	name, username, iconEmoji string
	token                     secret.Ref
	timeout                   time.Duration
	attempts                  int
}

type workspaceFile struct {
	Integrations []yaml11.Isolated[integrationEntry] `yaml:"integrations"`
	Client       struct {
		Global struct {
			Timeout    int  `yaml:"timeout"`
			MaxRetries *int `yaml:"max_retries"`
		} `yaml:"global"`
	} `yaml:"api_client"`
}

type integrationEntry struct {
	Name      string     `yaml:"name"`
	Token     secret.Ref `yaml:"token,required"`
	Channel   string     `yaml:"channel,required"`
	Username  string     `yaml:"username"`
	IconEmoji string     `yaml:"icon_emoji"`
}

// findChannel reads the first workspace file. The channel can be used only if no problem is an error.
func findChannel(tree *appinterface.Tree) (channel, problem.List) {
	const subject = "Slack"
	docs := tree.Docs(workspaceSchema)
	// The one that cannot be read may be the first, and the next would be another workspace.
	for _, b := range tree.Broken {
		if b.Schema == workspaceSchema && (len(docs) == 0 || b.Path < docs[0].Path) {
			return channel{}, slices.DeleteFunc(slices.Clone(tree.Problems), func(p problem.Problem) bool { return p.File != b.File })
		}
	}
	if len(docs) == 0 {
		return channel{}, problem.List{problem.New(problem.Pos{}, subject, "the data has no %s file to name the channel", workspaceSchema)}
	}
	var file workspaceFile
	top := problem.Pos{File: docs[0].File, Line: docs[0].Root.Line}
	problems := tree.Decode(docs[0], &file)
	if len(docs) > 1 {
		problems = append(problems, problem.Warn(top, subject, "there are %d workspace files, and only this one is used", len(docs)))
	}
	var names []string
	var entries []yaml11.Isolated[integrationEntry]
	for _, e := range file.Integrations {
		if e.Value.Name == plan.Integration {
			entries = append(entries, e)
		} else {
			names = append(names, e.Value.Name)
		}
	}
	if len(entries) != 1 {
		hint := ""
		if near, ok := problem.Nearest(plan.Integration, names); ok {
			hint = fmt.Sprintf("; is %q misspelt?", near)
		}
		return channel{}, append(problems, problem.New(top, subject, "integrations must have one entry named %s, and has %d%s", plan.Integration, len(entries), hint))
	}
	entry, limits := entries[0], file.Client.Global
	retries := ptr.Deref(limits.MaxRetries, defaultRetries)
	if limits.Timeout < 0 || retries < 0 {
		problems = append(problems, problem.New(top, subject, "api_client.global: timeout and max_retries cannot be negative"))
	}
	return channel{
		pos: entry.Pos, name: entry.Value.Channel, username: entry.Value.Username, iconEmoji: entry.Value.IconEmoji, token: entry.Value.Token,
		timeout: time.Duration(cmp.Or(limits.Timeout, defaultTimeout)) * time.Second, attempts: retries + 1,
	}, append(problems, entry.Problems...)
}
