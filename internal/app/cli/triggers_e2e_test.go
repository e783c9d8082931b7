package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"drover/internal/sim/kubetest"
	"drover/internal/sim/registrytest"
)

func TestTwoImageExampleIsValid(t *testing.T) {
	wantRun(t, 0, nil, "validate", "--data", exampleDir+"delivery", "--config", exampleDir+"delivery/config.toml")
}

// TestTwoImagesStartOneRun takes the example through a release, on git http-backend, docker-registry and kube-apiserver.
func TestTwoImagesStartOneRun(t *testing.T) {
	s := startRealShop(t)
	old := s.repo.Push(t, "main", map[string]string{"main.go": "one"})
	s.registry.Push(t, "acme/api", old[:7])
	s.registry.Push(t, "acme/web", old[:7])
	s.pass(0, "apply", "--init")
	s.wantNothing("the first pass", 0)

	commit := s.repo.Push(t, "main", map[string]string{"main.go": "two"})
	api, web := s.registry.Host+"/acme/api:"+commit[:7], s.registry.Host+"/acme/web:"+commit[:7]
	s.wantNothing("the commit", 0, api, web)
	s.registry.Push(t, "acme/api", commit[:7])
	s.wantNothing("one image", 0, web)
	s.registry.Push(t, "acme/web", commit[:7])

	// A refusal is an error, not a wait, and the deploy is still due afterwards.
	wrong := strings.Replace(s.read("config.toml"), registrytest.Password, "expired", 1)
	if doc := s.pass(1, "apply", "--config", s.write("wrong.toml", wrong)); len(doc.Actions)+len(doc.Targets) > 0 {
		t.Fatalf("with a wrong password: %+v", doc)
	}

	reason := fmt.Sprintf("%s/commit/%s build %s, %s", s.repo.URL, commit, api, web)
	for runs, verb := range []string{"plan", "apply"} {
		doc := s.pass(0, verb)
		if !slices.Equal(doc.Actions, []realShopAction{{"start-pipeline", "saas-shop", "stage", reason}}) || len(doc.Targets) > 0 || len(s.runs()) != runs {
			t.Fatalf("%s with both images: %+v, and the runs %+v", verb, doc, s.runs())
		}
	}
	run := s.runs()[0]
	if !strings.HasPrefix(run.Metadata.Name, "saas-shop-stage-") || run.Metadata.Labels["qontract.target_ref"] != commit ||
		run.Spec.PipelineRef.Name != "o-deploy-saas-shop" || !strings.Contains(fmt.Sprint(run.Spec.Params), "{saas_file_name saas-shop} {env_name stage}") {
		t.Errorf("the run is %+v", run)
	}
	s.wantNothing("the run", 1)
}

type realShopAction struct{ Kind, SaasFile, Environment, Reason string }

type realShopResult struct {
	Actions []realShopAction
	Targets []struct{ MissingImages []string }
}

type realShopRun struct {
	Metadata struct {
		Name   string
		Labels map[string]string
	}
	Spec struct {
		PipelineRef struct{ Name string }
		Params      []struct{ Name, Value string }
	}
}

func (s *realShop) pass(code int, args ...string) (doc realShopResult) {
	s.t.Helper()
	stdout, _ := s.streams(code, slices.Concat([]string{"triggers"}, args, []string{"-o", "json"})...)
	if err := json.Unmarshal([]byte(stdout), &doc); err != nil {
		s.t.Fatalf("triggers %v: %v\n%s", args, err, stdout)
	}
	return doc
}

// wantNothing checks that neither plan nor apply starts a run, and that both name the missing images.
func (s *realShop) wantNothing(after string, runs int, missing ...string) {
	s.t.Helper()
	for _, verb := range []string{"plan", "apply"} {
		doc := s.pass(0, verb)
		var named []string
		for _, target := range doc.Targets {
			named = append(named, target.MissingImages...)
		}
		if len(doc.Actions) > 0 || !slices.Equal(named, missing) || len(s.runs()) != runs {
			s.t.Fatalf("%s after %s: %+v and the runs %+v; want no action, %d runs, and missing %v", verb, after, doc, s.runs(), runs, missing)
		}
	}
}

func (s *realShop) runs() []realShopRun {
	var list struct{ Items []realShopRun }
	s.cluster.Must(s.t, http.MethodGet, kubetest.Path(realShopTekton("pipelineruns")), "", &list)
	return list.Items
}
