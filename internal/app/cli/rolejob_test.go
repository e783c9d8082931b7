package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"drover/internal/client/kube"
	"drover/internal/data/clusterfile"
	"drover/internal/sim/kubetest"
)

// TestRoleJobs runs testdata/rolejob against a real API server, with the commands of TestScripts and:
//
//	jobcluster         after ocmsim: write the datafile and token of a cluster named hub
//	jobs N [STATUS]    the script's namespace has N Jobs; write STATUS to them
func TestRoleJobs(t *testing.T) {
	server := kubetest.Start(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/rolejob",
		Setup: func(env *testscript.Env) error {
			env.Values[worldKey{}] = &world{}
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("AWS_EC2_METADATA_DISABLED", "true")
			env.Setenv("SSL_CERT_FILE", server.CAFile)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"drover":  command(func(w *world, ts *testscript.TestScript, args []string) { w.run(ts, append([]string{"0"}, args...)) }),
			"exits":   command((*world).run),
			"ocmsim":  command((*world).serve),
			"advance": command((*world).advance),
			"booked":  command((*world).booked),
			"jobcluster": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Check(server.Do(http.MethodPost, "/api/v1/namespaces", fmt.Sprintf(`{"metadata": {"name": %q}}`, ts.Name()), nil))
				file := fmt.Sprintf("$schema: %s\nname: hub\nserverUrl: %s\nautomationToken: {path: secrets/hub, field: token}\n", clusterfile.Schema, server.URL)
				ts.Check(os.WriteFile(ts.MkAbs("data/hub.yml"), []byte(file), 0o600))
				ts.Check(os.WriteFile(ts.MkAbs("config.toml"), fmt.Appendf(nil, "%s[secrets.hub]\ntoken = %q\n", ts.ReadFile("config.toml"), server.Token), 0o600))
			},
			"jobs": func(ts *testscript.TestScript, _ bool, args []string) {
				path := kubetest.Path(kube.Collection{Group: "batch", Version: "v1", Resource: "jobs", Namespace: ts.Name()})
				var list struct {
					Items []struct{ Metadata struct{ Name string } }
				}
				ts.Check(server.Do(http.MethodGet, path, "", &list))
				if fmt.Sprint(len(list.Items)) != args[0] {
					ts.Fatalf("Jobs: %v", list.Items)
				}
				for _, status := range args[1:] {
					for _, job := range list.Items {
						ts.Check(server.Do(http.MethodPatch, path+"/"+job.Metadata.Name+"/status", `{"status": `+status+`}`, nil))
					}
				}
			},
		},
	})
}
