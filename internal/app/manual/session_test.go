package manual_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// joined is a shell with a simulator, and with the example's policies in practice/.
func joined(t *testing.T, simFile string) *shell {
	sh := newShell(t)
	sh.serve("drover sim examples/practice/" + simFile + " --manual")
	sh.run("export DROVER_SIM=" + pageAddress + " DROVER_DATA=practice")
	sh.run("cp -r examples/practice/data practice")
	return sh
}

func TestASimulatedCommandReachesNothingButTheSimulator(t *testing.T) {
	outside := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("%s %s reached the server that stands for the real ones", r.Method, r.URL)
	}))
	defer outside.Close()
	sh := joined(t, "failed.yml")
	for name, text := range map[string]string{
		"ocm.yml": `
$schema: /openshift/openshift-cluster-manager-environment-1.yml
name: production
url: %[1]s
accessTokenUrl: %[1]s/token
accessTokenClientId: drover
accessTokenClientSecret: {path: secrets/ocm, field: client_secret}`,
		"rules.yml": `
$schema: /drover/rollout-rules-1.yml
rules:
- target: {version: "4.20"}
  updateGraph: %[1]s/updates
  checks: [{name: smoke, when: before, webhook: {url: "%[1]s/check", secret: {path: secrets/smoke, field: key}}}]`,
	} {
		must(t, os.WriteFile(filepath.Join(sh.dir, "practice", name), fmt.Appendf(nil, text, outside.URL), 0o600))
	}
	sh.run(fmt.Sprintf("export OCM_URL=%[1]s OCM_TOKEN=real DROVER_NOTIFY_URL=%[1]s/notify", outside.URL))

	wantIn(t, sh.run("drover upgrades apply"), "2 of 2 changes")
	wantIn(t, sh.run("drover advance 2h"), "stage-2: upgrade to 4.20.4 failed")
	wantIn(t, sh.run("drover upgrades apply"), "4.20.4 is halted")
	wantIn(t, sh.run("drover upgrades freeze --reason test"), "State: sim.db")
	wantIn(t, sh.run("DROVER_DATA= drover upgrades status"), "4 clusters with no policy")
}

func TestSlipsAreRefusedAndLeaveTheClockAlone(t *testing.T) {
	sh := joined(t, "healthy.yml")
	sh.run("cp -r practice typo && sed s/soakDays:.4/soakDays:\\ x/ practice/shop.yml > typo/shop.yml")
	for line, want := range map[string]string{
		"drover upgrades apply --state real.db":                     "the simulator has a state of its own",
		"DROVER_STATE=real.db drover state import practice":         "the simulator has a state of its own",
		"drover upgrades freeze --reason x --server " + pageAddress: "does not go with --server",
		"drover run":                                                "does not work on the simulator",
		"drover labels apply":                                       "does not work on the simulator",
		"DROVER_SIM=8600 drover upgrades plan":                      "address on this machine",
		"DROVER_SIM= drover advance 1d":                             "works only on a simulator",
		"DROVER_DATA= drover advance 1d":                            "no cluster has a policy",
		"drover advance 1d --data typo":                             "soakDays",
		"drover advance 1d --data nowhere":                          "nowhere",
		"drover advance 1":                                          "want a duration",
		"drover advance 400d":                                       "want a duration",
		"drover sim examples/practice/stuck.yml --manual":           "sim.db is in the way",
		"drover sim examples/practice/stuck.yml --manual --speed 2": "neither --speed",
		"drover sim examples/mixed/fleet.yml --manual":              "only clusters in OCM",
	} {
		out, err := sh.try(line)
		if err == nil || !strings.Contains(out, want) {
			t.Errorf("%s: got %v, want a failure that says %q:\n%s", line, err, want, out)
		}
	}
	wantIn(t, sh.run("drover upgrades orders"), "Simulator: 2027-01-04 08:00 UTC")
	sh.run("test ! -e real.db")
}

func TestOnlyAManualSimulatorCanBeJoined(t *testing.T) {
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	out, err := newShell(t).try("DROVER_SIM=" + other.URL + " drover upgrades apply")
	if err == nil {
		t.Error("the command went on")
	}
	wantIn(t, out, "no 'drover sim --manual' answers")
}

func wantIn(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("no %q in:\n%s", want, text)
	}
}
