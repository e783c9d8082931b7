package cli

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestEveryCommandHasASummaryAndAnExample(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if cmd.Short == "" || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s lacks a summary or an example of itself", cmd.CommandPath())
		}
		for _, child := range cmd.Commands() {
			check(child)
		}
	}
	check((&app{}).rootCommand())
}

func TestLinkedNamesAreCommands(t *testing.T) {
	for program, want := range map[string]string{"/bin/run-integration": "run-integration -h", "qontract-reconcile": "qontract-reconcile -h", "./drover": "-h"} {
		if got := strings.Join(Args([]string{program, "-h"}), " "); got != want {
			t.Errorf("%s: got %q", program, got)
		}
	}
}

func TestHelpListsEachCommandAndFlagOnceAndNoOther(t *testing.T) {
	used := map[string]bool{}
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		cmd.InitDefaultHelpFlag()
		_, listed, _ := strings.Cut(cmd.UsageString(), cmd.Example)
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			used[f.Name] = true
			if n := len(regexp.MustCompile(`(?m)^ +(-., )?--`+f.Name+`[ \[]`).FindAllString(listed, -1)); n != 1 && !f.Hidden {
				t.Errorf("the help of %s lists --%s %d times", cmd.CommandPath(), f.Name, n)
			}
		})
		for _, child := range cmd.Commands() {
			used[child.CommandPath()] = true
			if n := strings.Count(listed, "\n  "+child.Name()+" "); n != 1 && child.IsAvailableCommand() {
				t.Errorf("the help of %s lists %s %d times", cmd.CommandPath(), child.Name(), n)
			}
			check(child)
		}
	}
	check((&app{}).rootCommand())

	sections := maps.Clone(commandSections)
	sections[""] = slices.Concat(sharedFlags, serviceFlags)
	for parent, list := range sections {
		for _, s := range list {
			for name := range strings.FieldsSeq(s.names) {
				if !used[strings.TrimSpace(parent+" "+name)] {
					t.Errorf("the section %q names %s, which does not exist", s.title, name)
				}
			}
		}
	}
}

func TestACommandsOwnFlagsComeFirst(t *testing.T) {
	cmd, _, err := (&app{}).rootCommand().Find([]string{"upgrades", "expedite"})
	if err != nil {
		t.Fatal(err)
	}
	_, flags, _ := strings.Cut(cmd.UsageString(), "\nFlags:\n")
	own, _, _ := strings.Cut(flags, "\n\n")
	if !strings.Contains(own, "--soak") || strings.Contains(own, "--slack") {
		t.Errorf("the first flags are:\n%s", own)
	}
}
