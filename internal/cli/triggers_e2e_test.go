package cli_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"drover/internal/cli"
	"drover/internal/gitrepo/gittest"
	"drover/internal/kube"
	"drover/internal/kube/kubetest"
	"drover/internal/registry/registrytest"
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

// realShop is examples/delivery, pointed at real servers.
type realShop struct {
	t        *testing.T
	dir      string
	repo     *gittest.Repo
	registry *registrytest.Registry
	cluster  *kubetest.Server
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

const realShopGitToken = "glpat-s3cret"

func realShopTekton(resource string) kube.Collection {
	return kube.Collection{Group: "tekton.dev", Version: "v1", Resource: resource, Namespace: "shop-pipelines"}
}

func startRealShop(t *testing.T) *realShop {
	git := gittest.Start(t, gittest.Options{Token: realShopGitToken})
	s := &realShop{t, t.TempDir(), git.Create(t, "acme/shop"), registrytest.Start(t), kubetest.Start(t)}
	s.cluster.CreateNamespace(t, "shop-pipelines")
	s.cluster.CreateCRD(t, realShopTekton("pipelines"), "Pipeline", "")
	s.cluster.CreateCRD(t, realShopTekton("pipelineruns"), "PipelineRun", "")
	s.cluster.Must(t, http.MethodPost, kubetest.Path(realShopTekton("pipelines")),
		`{"apiVersion": "tekton.dev/v1", "kind": "Pipeline", "metadata": {"name": "o-deploy-saas-shop"}}`, nil)

	local := strings.NewReplacer(
		"https://gitlab.example.com", git.URL, "git-token", realShopGitToken,
		"registry.example.com", s.registry.Host, "registry-user", registrytest.User, "registry-password", registrytest.Password,
		"https://api.east.example.com:6443", s.cluster.URL, "cluster-token", s.cluster.Token)
	example := os.DirFS(exampleDir + "delivery")
	err := fs.WalkDir(example, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(example, name)
		s.write(name, local.Replace(string(text)))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *realShop) read(name string) string {
	text, err := os.ReadFile(filepath.Join(s.dir, name))
	if err != nil {
		s.t.Fatal(err)
	}
	return string(text)
}

func (s *realShop) write(name, text string) (path string) {
	path = filepath.Join(s.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		s.t.Fatal(err)
	}
	return path
}

// pass runs `drover triggers`, and checks its exit code and that it shows no secret.
func (s *realShop) pass(code int, args ...string) (doc realShopResult) {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	got := cli.Main(s.t.Context(), slices.Concat([]string{"triggers"}, args, []string{"-o", "json"}), exampleEnv(&stdout, &stderr, map[string]string{
		"HOME": s.dir, "AWS_EC2_METADATA_DISABLED": "true", "SSL_CERT_FILE": s.cluster.CAFile,
		"DROVER_DATA": s.dir, "DROVER_CONFIG": filepath.Join(s.dir, "config.toml"), "DROVER_STATE": filepath.Join(s.dir, "state.db"),
	}))
	output := stdout.String() + stderr.String()
	if err := json.Unmarshal(stdout.Bytes(), &doc); got != code || err != nil {
		s.t.Fatalf("triggers %v: exit code %d, want %d; %v\n%s", args, got, code, err, output)
	}
	for _, secret := range []string{realShopGitToken, registrytest.Password, s.cluster.Token} {
		if strings.Contains(output, secret) {
			s.t.Errorf("triggers %v shows a secret:\n%s", args, output)
		}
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
