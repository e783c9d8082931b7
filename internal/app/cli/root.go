// Package cli is drover's command line: a command parses its flags, calls a package beside this one, and prints.
package cli

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"drover/internal/app/compat"
	"drover/internal/app/demo"
	"drover/internal/app/workspace"
	"drover/internal/lib/problem"
)

// Env is what a command takes from its process. Every field but IsSet must be set.
type Env struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
	Now            func() time.Time
	// IsSet tells an empty variable from an absent one.
	IsSet func(string) bool
}

// app is one run of the command line.
type app struct {
	Env
	host   workspace.Host
	output string
	// server is the address of the service that does the command's work, if any.
	server string
	// session is the simulator that DROVER_SIM names, if any.
	session *demo.Session
	// parsed is set once the command line is understood; an error before that is bad usage.
	parsed bool
}

// Main runs one command and returns its exit code.
func Main(ctx context.Context, args []string, env Env) int {
	host := workspace.Host{Stderr: env.Stderr, Getenv: env.Getenv, Now: env.Now, Version: currentBuild().Version}
	a := &app{Env: env, host: host, output: outputText}
	root := a.rootCommand()
	// Given nil, cobra would read os.Args.
	root.SetArgs(append([]string{}, args...))
	cmd, err := root.ExecuteContextC(ctx)
	return a.exitCode(cmd, err)
}

func (a *app) rootCommand() *cobra.Command {
	root := group(&cobra.Command{
		Use:   "drover",
		Short: "Keep a fleet of OpenShift and Kubernetes clusters at the state that its owners declared",
		Long: `Keep a fleet of OpenShift and Kubernetes clusters at the state that its owners declared.

Every flag can also be set as DROVER_<NAME>: --ocm-env is DROVER_OCM_ENV.
Exit codes: 0 done, 1 something failed or was invalid, 2 bad usage,
3 changes are pending (only with --detailed-exitcode).`,
		Example: `  drover demo
  drover upgrades status
  drover upgrades plan --data app-interface --config config.toml`,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: a.finishParsing,
	},
		a.demoCommand(),
		a.initCommand(),
		a.upgradesCommand(),
		a.triggersCommand(),
		a.deployCommand(),
		a.promotionsCommand(),
		a.labelsCommand(),
		a.announcementsCommand(),
		a.writeBackCommand(),
		a.policyCommand(),
		a.runCommand(),
		a.compatCommand(compat.Reconcile, "Run one integration with qontract-reconcile's command line",
			"drover qontract-reconcile --config config.toml --dry-run advanced-upgrade-scheduler"),
		a.compatCommand(compat.RunIntegration, "Repeat an integration, as qontract-reconcile's container does",
			"INTEGRATION_NAME=ocm-labels DRY_RUN=--dry-run CONFIG=config.toml drover run-integration"),
		a.validateCommand(),
		a.stateCommand(),
		a.tokenCommand(),
		a.simCommand(),
		a.advanceCommand(),
		a.versionCommand(),
		a.completionCommand(),
	)
	root.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.SetFlagErrorFunc(hintAtFlag)
	root.SetUsageFunc(writeUsage)
	root.PersistentFlags().VarP(&choice{&a.output, []string{outputText, outputJSON}}, "output", "o", "print results as `text|json`")
	complete(root, "output", outputText, outputJSON)
	return root
}

func (a *app) finishParsing(cmd *cobra.Command, _ []string) error {
	var typed []string
	cmd.Flags().Visit(func(f *pflag.Flag) { typed = append(typed, f.Name) })
	if err := flagsFromEnv(cmd.Flags(), a.Getenv); err != nil {
		return err
	}
	if err := cmd.ValidateRequiredFlags(); err != nil {
		return err
	}
	a.parsed = true
	if err := a.joinSimulator(cmd); err != nil {
		return err
	}
	return a.checkServer(cmd, typed)
}

// group makes cmd a command that only holds others. Left to itself, cobra answers a misspelt one with help and exit code 0.
func group(cmd *cobra.Command, children ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(children...)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return problem.Usagef("unknown command %q%s", args[0], problem.Hint(args[0], commandNames(cmd)))
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return problem.Usagef("%s needs a command: %s", cmd.Name(), strings.Join(commandNames(cmd), ", "))
	}
	return cmd
}

func commandNames(parent *cobra.Command) []string {
	var names []string
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() {
			names = append(names, cmd.Name())
		}
	}
	return names
}

// arguments demands exactly the named arguments.
func arguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return problem.Usagef("%s needs %s", cmd.Name(), names[len(args)])
		case len(args) > len(names):
			return problem.Usagef("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}
