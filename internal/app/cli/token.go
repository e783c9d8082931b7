package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"drover/internal/app/identity"
	"drover/internal/lib/term"
)

func (a *app) tokenCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:     "token",
		Short:   "Make tokens for the service's users",
		Example: "  drover token new on-call --role operator",
	}, a.tokenNewCommand())
}

func (a *app) tokenNewCommand() *cobra.Command {
	var name nonEmpty
	var roles []identity.Role
	var expires moment
	cmd := &cobra.Command{
		Use:   "new [NAME]",
		Short: "Make a token, and its line for the users file",
		Long: `Make a token, and its line for the users file of 'drover run --users'.
The line holds only the token's digest. The token is shown once, and kept nowhere.`,
		Example: `  drover token new on-call --role operator
  drover token new release-manager --role approver --expires 90d`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				name = nonEmpty(args[0])
			}
			issued := identity.Issue(a.author(name), roles, expires.after(a.Now()))
			return a.show(view{json: asJSON(issued), text: func(w io.Writer, _ term.Style) {
				fmt.Fprintf(w, "The token, for DROVER_TOKEN. It is not shown again:\n\n%s\n\n", issued.Token)
				fmt.Fprintf(w, "Its line, for the list of users:\n\n%s\n", issued.Line)
			}})
		},
	}
	cmd.Flags().Var(&name, "name", "`name` that its orders will bear (default: NAME, or your user name)")
	wordsFlag(cmd, &roles, "role", "give it this `role` (default: reader)", identity.Roles()...)
	cmd.Flags().Var(&expires, "expires", "when it ends: a time, or a duration from now such as 90d (default: never)")
	onlyTyped(cmd, "name", "role", "expires")
	return cmd
}
