package cli_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"drover/internal/app/cli"
	"drover/internal/sim/ocmsim"
	"drover/internal/sim/slacktest"
)

// TestScripts runs testdata/script. UPDATE_SCRIPTS=1 rewrites the files that cmp compares with.
//
//	drover ARGS      run drover, which must exit with 0
//	exits N ARGS     run drover, which must exit with N
//	ocmsim FILE      serve a fleet; write data/env.yml and config.toml for it, and ~/kubeconfig
//	edit NAME YAML   set fields of a cluster outside OCM, or of a management cluster
//	advance TIME     move the simulator's clock, which is also drover's
//	fault METHOD PATH STATUS, fault off
//	booked [CLUSTER=VERSION...]   all that the simulator was ever asked to book
//	passes SPAN STEP apply, then advance by STEP, until SPAN has gone by
//	person CLUSTER VERSION TIME   book as someone else
//	release VERSION, alerts CLUSTER [NAME...], lag TIME
//	state CLUSTER STATE, label OWNER NAME [VALUE]   change a cluster's state; set or delete an upgrade label
//	corrupt KEY      overwrite a document of the state with what is not JSON
//	skew TIME        put drover's clock ahead of the simulator's
//	events           print the simulator's log of upgrades
//	killed ARGS      run drover, and kill it right after its first write to OCM
//	receiver STATUS  answer so at $HOOK; with no STATUS, print and forget what has arrived
//	slack            serve the API of Slack for a bot; after that, print and forget the posts
//	source PATH ANSWER [STATUS]   have $SOURCE/PATH answer a check so; with no arguments, print and forget what it was asked
//	rules FILE       copy a file to data/rules.yml, with $SOURCE filled in
//	pages PATH...    print what a dry run of the service serves there
//
// drover runs in this process, so paths in its arguments start with $WORK.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: os.Getenv("UPDATE_SCRIPTS") != "",
		Setup: func(env *testscript.Env) error {
			env.Values[worldKey{}] = &world{t: env.T().(testing.TB)}
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("AWS_EC2_METADATA_DISABLED", "true")
			testdata, err := filepath.Abs("testdata")
			env.Setenv("TESTDATA", testdata)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"drover":   command(func(w *world, ts *testscript.TestScript, args []string) { w.run(ts, append([]string{"0"}, args...)) }),
			"exits":    command((*world).run),
			"ocmsim":   command((*world).serve),
			"edit":     command((*world).edit),
			"advance":  command((*world).advance),
			"fault":    command((*world).fault),
			"booked":   command((*world).booked),
			"passes":   command((*world).passes),
			"person":   command((*world).person),
			"release":  command((*world).release),
			"alerts":   command((*world).alerts),
			"state":    command((*world).state),
			"label":    command((*world).label),
			"corrupt":  command((*world).corrupt),
			"skew":     command((*world).setSkew),
			"lag":      command((*world).lag),
			"events":   command((*world).events),
			"killed":   command((*world).killed),
			"receiver": command((*world).receiver),
			"slack":    command((*world).slack),
			"pages":    command((*world).pages),
			"source":   command((*world).source),
			"rules":    command((*world).rules),
			"service":  command((*world).service),
			"await":    command((*world).await),
		},
	})
}

type worldKey struct{}

// world is what the commands of one script share.
type world struct {
	t   testing.TB
	bot *slacktest.Server
	sim *ocmsim.Sim
	// around, if set, answers in the simulator's place.
	around atomic.Pointer[http.HandlerFunc]
	hook   hook
	checks checkSource
	skew   time.Duration
	// endService is set by service.
	endService func()
}

func command(do func(*world, *testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		do(ts.Value(worldKey{}).(*world), ts, args)
	}
}

func (w *world) run(ts *testscript.TestScript, args []string) {
	var stdout bytes.Buffer
	env := cli.Env{Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: ts.Stderr(), Getenv: ts.Getenv, Now: time.Now}
	if w.sim != nil {
		env.Now = func() time.Time { return w.sim.Now().Add(w.skew) }
	}
	code := cli.Main(context.Background(), args[1:], env)
	fmt.Fprint(ts.Stdout(), &stdout)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
	if code != 2 && strings.Contains(strings.Join(args, " "), "-o json") && !json.Valid(stdout.Bytes()) {
		ts.Fatalf("stdout is not one JSON document")
	}
	if w.sim != nil && len(w.sim.Violations()) > 0 {
		ts.Fatalf("drover sent what it never should: %v", w.sim.Violations())
	}
}

const environmentFile = `$schema: /openshift/openshift-cluster-manager-environment-1.yml
name: prod
url: %[1]s
accessTokenUrl: %[1]s/token
accessTokenClientId: drover
accessTokenClientSecret: {path: secrets/ocm, field: client_secret}
telemeter:
  baseUrl: %[1]s
  auth: {provider: oidc, accessTokenUrl: "%[1]s/token", accessTokenClientId: drover, accessTokenClientSecret: {path: secrets/ocm, field: client_secret}}
`

func (w *world) serve(ts *testscript.TestScript, args []string) {
	fleet, err := ocmsim.ParseFleet(args[0], []byte(ts.ReadFile(args[0])))
	ts.Check(err)
	sim, err := ocmsim.New(fleet)
	ts.Check(err)
	w.sim = sim
	handler := http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if around := w.around.Load(); around != nil {
			(*around)(rw, r)
		} else {
			sim.ServeHTTP(rw, r)
		}
	})
	server := httptest.NewServer(handler)
	ts.Defer(server.Close)
	if len(fleet.OpenShift)+len(fleet.ClusterAPI) > 0 {
		kubeconfig, stop := sim.ServeTLS(handler)
		ts.Defer(stop)
		ts.Check(os.MkdirAll(ts.Getenv("HOME"), 0o700))
		ts.Check(os.WriteFile(filepath.Join(ts.Getenv("HOME"), "kubeconfig"), kubeconfig, 0o600))
	}
	ts.Setenv("OCM_URL", server.URL)
	ts.Check(os.MkdirAll(ts.MkAbs("data"), 0o700))
	ts.Check(os.WriteFile(ts.MkAbs("data/env.yml"), fmt.Appendf(nil, environmentFile, server.URL), 0o600))
	ts.Check(os.WriteFile(ts.MkAbs("config.toml"), []byte("[secrets.ocm]\nclient_secret = \"hunter2\"\n"), 0o600))
	ts.Setenv("DROVER_DATA", ts.MkAbs("data"))
	ts.Setenv("DROVER_CONFIG", ts.MkAbs("config.toml"))
	ts.Setenv("DROVER_STATE", ts.MkAbs("state.db"))
}

func (w *world) edit(ts *testscript.TestScript, args []string) {
	ts.Check(w.sim.Edit(args[0], []byte(args[1])))
}

func (w *world) advance(ts *testscript.TestScript, args []string) {
	w.sim.Advance(duration(ts, args[0]))
}

func (w *world) fault(ts *testscript.TestScript, args []string) {
	if args[0] == "off" {
		w.sim.ClearFaults()
		return
	}
	status, err := strconv.Atoi(args[2])
	ts.Check(err)
	w.sim.Inject(ocmsim.Fault{Method: args[0], Path: args[1], Status: status, Times: -1})
}

func (w *world) booked(ts *testscript.TestScript, want []string) {
	var got []string
	for _, e := range w.sim.Events() {
		if e.Kind == ocmsim.Booked {
			got = append(got, e.Cluster+"="+e.Version)
		}
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		ts.Fatalf("booked %v, want %v", got, want)
	}
}
