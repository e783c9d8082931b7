package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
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
