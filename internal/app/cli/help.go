package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// section is a heading of a help text, with the names of its commands or flags.
type section struct{ title, names string }

func (s section) has(name string) bool { return slices.Contains(strings.Fields(s.names), name) }

// commandSections are by the parent's path. Commands are listed in this order.
var commandSections = map[string][]section{
	"drover": {
		{"Try it", "demo sim advance init"},
		{"Upgrade clusters", "upgrades policy labels announcements write-back"},
		{"Deliver services", "triggers deploy promotions"},
		{"Operate drover", "run validate state token"},
		{"Stand in for qontract-reconcile", "qontract-reconcile run-integration"},
	},
	"drover upgrades": {
		{"Look", "status explain forecast route history"},
		{"Make a pass", "plan apply"},
		{"Give orders", "approve freeze halt resume expedite skip accept orders lift"},
	},
	"drover deploy": {
		{"Look", "status history render"},
		{"Deploy", "plan apply rollback"},
	},
}

// sharedFlags are those that many commands take. All others are a command's own, and come first.
var sharedFlags = []section{
	{"Where the data and the state are", "server data config state lock-wait"},
	{"Which part of the fleet", "ocm-env org-id exclude-org-id rollout ignore-sts-clusters concurrency"},
	{"Notifications", "notify-url notify-kinds digest-at slack-webhook-url slack-channel slack-api-url"},
	{"Changes to the data repository", "edit repo repo-kind repo-data-dir"},
	{"ROSA role Jobs", "job-controller-cluster job-controller-namespace rosa-job-image rosa-job-service-account rosa-role"},
	{"Output", "output help"},
}

// serviceFlags part the many that the service takes from the commands of its jobs.
var serviceFlags = []section{
	{"Pages, API and users", "listen public-url users oidc-issuer oidc-client-id oidc-client-secret-file oidc-name-claim oidc-groups-claim " +
		"tls-cert tls-key dashboard-token-file dashboard-open"},
	{"The triggers job", "trigger saas-file-name internal external include-trigger-trace queue webhook-url webhook-secret-file"},
	{"The deploys and promotions jobs", "deploys-at-once rollout-timeout helm app-name env-name"},
	{"The labels and write-back jobs", "only prune managed-label-prefixes ignored-label-prefixes write-back-label"},
}

// writeUsage is cobra's usage text with the commands and flags in sections.
func writeUsage(cmd *cobra.Command) error {
	w := cmd.OutOrStderr()
	line := cmd.UseLine()
	if cmd.HasAvailableSubCommands() {
		line = cmd.CommandPath() + " COMMAND"
	}
	fmt.Fprintf(w, "Usage:\n  %s\n", line)
	if cmd.HasExample() {
		fmt.Fprintf(w, "\nExamples:\n%s\n", cmd.Example)
	}
	writeCommands(w, cmd)
	writeFlags(w, cmd)
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(w, "\n'%s COMMAND --help' says more about a command.\n", cmd.CommandPath())
	}
	return nil
}

func writeCommands(w io.Writer, parent *cobra.Command) {
	sections := commandSections[parent.CommandPath()]
	rest := section{title: "Commands"}
	if len(sections) > 0 {
		rest.title = "Other commands"
	}
	summaries := map[string]string{}
	for _, cmd := range parent.Commands() {
		summaries[cmd.Name()] = cmd.Short
		if cmd.IsAvailableCommand() && !slices.ContainsFunc(sections, func(s section) bool { return s.has(cmd.Name()) }) {
			rest.names += " " + cmd.Name()
		}
	}

	for _, s := range append(slices.Clip(sections), rest) {
		if s.names == "" {
			continue
		}
		fmt.Fprintf(w, "\n%s:\n", s.title)
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		for name := range strings.FieldsSeq(s.names) {
			fmt.Fprintf(table, "  %s\t%s\n", name, summaries[name])
		}
		_ = table.Flush()
	}
}

func writeFlags(w io.Writer, cmd *cobra.Command) {
	sections := sharedFlags
	if cmd.CommandPath() == "drover run" {
		sections = slices.Concat(serviceFlags, sharedFlags)
	}
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	all.AddFlagSet(cmd.LocalFlags())
	all.AddFlagSet(cmd.InheritedFlags())
	own := section{title: "Flags"}
	all.VisitAll(func(f *pflag.Flag) {
		if !slices.ContainsFunc(sections, func(s section) bool { return s.has(f.Name) }) {
			own.names += " " + f.Name
		}
	})

	for _, s := range slices.Concat([]section{own}, sections) {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.SortFlags = false
		for name := range strings.FieldsSeq(s.names) {
			if f := all.Lookup(name); f != nil {
				flags.AddFlag(f)
			}
		}
		if flags.HasAvailableFlags() {
			fmt.Fprintf(w, "\n%s:\n%s", s.title, flags.FlagUsages())
		}
	}
}
