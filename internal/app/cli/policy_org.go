package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"drover/internal/app/policyedit"
	"drover/internal/labels/policy"
	"drover/internal/lib/problem"
)

func (a *app) getOrgCommand(noun, short string, document func(policy.Snapshot) any) *cobra.Command {
	var o policyOptions
	cmd := &cobra.Command{
		Use: noun, Short: short, Example: "  drover policy get " + noun + " > " + noun + ".json",
		RunE: a.policyRun(func(cmd *cobra.Command, _ []string) error {
			s, err := a.openPolicies(cmd.Context(), &o)
			if err != nil {
				return err
			}
			return a.showDocument(document(s.Snapshot), s.Warnings())
		}),
	}
	o.declare(cmd)
	return cmd
}

func (a *app) setSectorsCommand() *cobra.Command {
	o := policyOptions{target: policyedit.Target{Clusters: true}}
	cmd := &cobra.Command{
		Use:   "sectors [FILE | -]",
		Short: "Declare sectors, their dependencies and their limits",
		Example: `  drover policy set sectors --add-dep prod=stage --sector-max-parallel-upgrades prod=20%
  drover policy set sectors --replace sectors.json`,
		RunE: a.policyRun(func(cmd *cobra.Command, args []string) error {
			if err := oneSource(cmd, args, "add-dep", "remove-dep", "sector-max-parallel-upgrades"); err != nil {
				return err
			}
			edit, err := sectorEditFromFlags(cmd)
			if len(args) > 0 {
				edit.Add, err = readDocument[[]policy.Sector](a, args[0])
			}
			if err != nil {
				return err
			}
			edit.Replace = o.replace
			return a.editSectors(cmd, &o, edit)
		}),
	}
	o.declareSet(cmd, "remove the sectors, dependencies and limits that are not given")
	cmd.Flags().StringArrayP("add-dep", "a", nil, "`A=B,C` makes sector A wait for B and C; A= only declares A (repeatable)")
	cmd.Flags().StringArrayP("remove-dep", "r", nil, "`A=B` makes sector A no longer wait for B (repeatable)")
	cmd.Flags().StringArrayP("sector-max-parallel-upgrades", "m", nil, "`A=LIMIT` limits sector A, such as to 3 or 20%; A= removes its limit (repeatable)")
	return cmd
}

func sectorEditFromFlags(cmd *cobra.Command) (edit policy.SectorEdit, err error) {
	for _, flag := range []string{"add-dep", "remove-dep", "sector-max-parallel-upgrades"} {
		for _, pair := range flagValues(cmd, flag) {
			name, value, ok := strings.Cut(pair, "=")
			name, value = strings.TrimSpace(name), strings.TrimSpace(value)
			sector := policy.Sector{Name: name, Dependencies: strings.FieldsFunc(value, func(r rune) bool { return r == ',' })}
			switch {
			case !ok || name == "" || flag == "remove-dep" && value == "":
				return edit, problem.Usagef("--%s %q: want SECTOR=VALUE", flag, pair)
			case flag == "add-dep":
				edit.Add = append(edit.Add, sector)
			case flag == "remove-dep":
				edit.RemoveDeps = append(edit.RemoveDeps, sector)
			case value == "":
				edit.ClearLimits = append(edit.ClearLimits, name)
			default:
				edit.Add = append(edit.Add, policy.Sector{Name: name, Limit: policy.Scalar(value)})
			}
		}
	}
	return edit, nil
}

func (a *app) editSectors(cmd *cobra.Command, o *policyOptions, edit policy.SectorEdit) error {
	return a.editPolicies(cmd.Context(), o, func(s *policyedit.Session) (policy.Plan, error) { return s.EditSectors(edit), nil })
}

func (a *app) setBlocksCommand() *cobra.Command {
	var o policyOptions
	cmd := &cobra.Command{
		Use:     "blocks [FILE | -]",
		Short:   "Block or unblock versions for the whole organization",
		Example: `  drover policy set blocks --block-version '^4\.17\.9$'`,
		RunE: a.policyRun(func(cmd *cobra.Command, args []string) (err error) {
			if err := oneSource(cmd, args, "block-version", "unblock-version"); err != nil {
				return err
			}
			edit := policy.ListEdit{Replace: o.replace}
			edit.Remove, err = patternFlag(cmd, "unblock-version")
			if err != nil {
				return err
			}
			edit.Add, err = patternFlag(cmd, "block-version")
			if len(args) > 0 {
				edit.Add, err = readDocument[policy.List](a, args[0])
			}
			if err != nil {
				return err
			}
			return a.editBlocks(cmd, &o, edit)
		}),
	}
	o.declareSet(cmd, "remove the blocks that are not given")
	cmd.Flags().StringArrayP("block-version", "b", nil, "block the versions that this `pattern` matches anywhere (repeatable)")
	cmd.Flags().StringArrayP("unblock-version", "u", nil, "remove the block with exactly this `pattern` (repeatable)")
	return cmd
}

func (a *app) editBlocks(cmd *cobra.Command, o *policyOptions, edit policy.ListEdit) error {
	return a.editPolicies(cmd.Context(), o, func(s *policyedit.Session) (policy.Plan, error) { return s.EditBlocks(edit), nil })
}

func (a *app) setInheritanceCommand() *cobra.Command {
	var o policyOptions
	var doc policy.Inheritance
	cmd := &cobra.Command{
		Use:   "inheritance [FILE | -]",
		Short: "Share soak time between organizations",
		Example: `  drover policy set inheritance --org STAGE_ID --publish-to PROD_ID
  drover policy set inheritance --org PROD_ID --inherit-from STAGE_ID`,
		RunE: a.policyRun(func(cmd *cobra.Command, args []string) error {
			err := oneSource(cmd, args, "inherit-from", "publish-to")
			if err == nil && len(args) > 0 {
				doc, err = readDocument[policy.Inheritance](a, args[0])
			}
			if err != nil {
				return err
			}
			return a.editInheritance(cmd, &o, policy.ListEdit{Add: doc.Inherit, Replace: o.replace}, policy.ListEdit{Add: doc.Publish, Replace: o.replace})
		}),
	}
	o.declareSet(cmd, "remove the organizations that are not given, from both lists")
	declareInheritance(cmd, &doc)
	return cmd
}

func declareInheritance(cmd *cobra.Command, doc *policy.Inheritance) {
	cmd.Flags().VarP(&words[string]{values: &doc.Inherit}, "inherit-from", "i", "`ids` of organizations whose soak time counts here")
	cmd.Flags().VarP(&words[string]{values: &doc.Publish}, "publish-to", "p", "`ids` of organizations that may count this one's soak time")
}

func (a *app) editInheritance(cmd *cobra.Command, o *policyOptions, inherit, publish policy.ListEdit) error {
	return a.editPolicies(cmd.Context(), o, func(s *policyedit.Session) (policy.Plan, error) {
		peers := policy.ReadPeers(cmd.Context(), s.Accounts, slices.Concat(inherit.Add, s.Inheritance().Publish))
		return s.EditInheritance(inherit, publish, peers), nil
	})
}

// declareDelete makes cmd remove what its arguments or flags name, or with --all everything.
func (a *app) declareDelete(cmd *cobra.Command, o *policyOptions, named func(args []string) []string, remove func(args []string) error) *cobra.Command {
	o.declareWrite(cmd)
	cmd.Flags().BoolVar(&o.all, "all", false, "remove all")
	cmd.RunE = a.policyRun(func(_ *cobra.Command, args []string) error {
		if o.all == (len(named(args)) > 0) {
			return problem.Usagef("name what to remove, or give --all alone")
		}
		if err := policy.CheckItems(args...); err != nil {
			return problem.Usagef("%w", err)
		}
		return remove(args)
	})
	return cmd
}

func (a *app) deleteSectorsCommand() *cobra.Command {
	o := policyOptions{target: policyedit.Target{Clusters: true}}
	cmd := &cobra.Command{
		Use: "sectors [NAME...]", Short: "Remove sectors that no cluster is in", Example: "  drover policy delete sectors canary", Args: cobra.ArbitraryArgs,
	}
	return a.declareDelete(cmd, &o, slices.Clone, func(args []string) error {
		return a.editSectors(cmd, &o, policy.SectorEdit{Replace: o.all, Delete: args})
	})
}

func (a *app) deleteBlocksCommand() *cobra.Command {
	var o policyOptions
	cmd := &cobra.Command{
		Use: "blocks [PATTERN...]", Short: "Remove version blocks of the organization", Example: `  drover policy delete blocks '^4\.17\.9$'`, Args: cobra.ArbitraryArgs,
	}
	return a.declareDelete(cmd, &o, slices.Clone, func(args []string) error {
		return a.editBlocks(cmd, &o, policy.ListEdit{Replace: o.all, Remove: args})
	})
}

func (a *app) deleteInheritanceCommand() *cobra.Command {
	var o policyOptions
	var doc policy.Inheritance
	cmd := &cobra.Command{
		Use: "inheritance", Short: "Stop inheriting from or publishing to organizations", Example: "  drover policy delete inheritance --inherit-from STAGE_ID",
	}
	declareInheritance(cmd, &doc)
	return a.declareDelete(cmd, &o, func([]string) []string { return slices.Concat(doc.Inherit, doc.Publish) }, func([]string) error {
		return a.editInheritance(cmd, &o, policy.ListEdit{Replace: o.all, Remove: doc.Inherit}, policy.ListEdit{Replace: o.all, Remove: doc.Publish})
	})
}
