package cli

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"drover/internal/app/starter"
	"drover/internal/client/kube"
	"drover/internal/lib/problem"
	"drover/internal/lib/term"
)

func (a *app) initCommand() *cobra.Command {
	var kubeconfig nonEmpty
	var contexts []string
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Print a first fleet file for the clusters of a kubeconfig",
		Long: `Print a first fleet file for the clusters of a kubeconfig.

It tells OpenShift from a Cluster API management cluster, and writes to neither.
The file blocks every version until you edit it.`,
		Example: `  drover init --kubeconfig ~/.kube/config --context stage --context prod > fleet.yml
  drover upgrades status --data fleet.yml`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path := cmp.Or(string(kubeconfig), a.Getenv("KUBECONFIG"), "~/.kube/config")
			switch {
			case kubeconfig == "" && len(filepath.SplitList(path)) > 1:
				return problem.Usagef("KUBECONFIG names several files; choose one with --kubeconfig")
			case slices.Contains(contexts, ""):
				return problem.Usagef("--context is empty")
			}
			draft := starter.Write(cmd.Context(), kube.NewPool(a.host.UserAgent(), a.Getenv), path, contexts)
			return a.show(view{text: func(w io.Writer, _ term.Style) { fmt.Fprint(w, draft.File) }, json: asJSON(draft), problems: draft.Problems})
		},
	}
	cmd.Flags().Var(&kubeconfig, "kubeconfig", "the kubeconfig `file` (default: KUBECONFIG, else ~/.kube/config)")
	cmd.Flags().StringArrayVar(&contexts, "context", nil, "`name` of a context to read; repeatable (default: the current one)")
	completeWith(cmd, "kubeconfig", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault))
	complete(cmd, "context")
	return cmd
}
