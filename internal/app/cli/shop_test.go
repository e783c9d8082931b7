package cli_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"drover/internal/app/cli"
	"drover/internal/client/kube"
	"drover/internal/delivery/manifest"
	"drover/internal/sim/gittest"
	"drover/internal/sim/kubetest"
	"drover/internal/sim/registrytest"
	"drover/internal/sim/testenv"
)

const (
	shopSaas = "data/shop/saas.yml"
	// shopSecret is a value for tests to put in the config, which no output may then show.
	shopSecret = "pw-hunter2"
)

// realShop is examples/delivery, pointed at real servers.
type realShop struct {
	t        *testing.T
	dir      string
	repo     *gittest.Repo
	registry *registrytest.Registry
	cluster  *kubetest.Server
	git      *gittest.Server
	now      time.Time
}

const realShopGitToken = "glpat-s3cret"

func realShopTekton(resource string) kube.Collection {
	return kube.Collection{Group: "tekton.dev", Version: "v1", Resource: resource, Namespace: "shop-pipelines"}
}

func startRealShop(t *testing.T) *realShop {
	git := gittest.Start(t, gittest.Options{Token: realShopGitToken})
	s := &realShop{t, t.TempDir(), git.Create(t, "acme/shop"), registrytest.Start(t), kubetest.Start(t), git, time.Date(2031, 5, 6, 10, 30, 0, 0, time.UTC)}
	for _, name := range []string{"shop-pipelines", "shop-stage", "shop-prod"} {
		s.cluster.CreateNamespace(t, name)
	}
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

// edit replaces the first occurrence of each old text, and returns what undoes that.
func (s *realShop) edit(name string, pairs ...string) (undo func()) {
	s.t.Helper()
	before := s.read(name)
	s.write(name, s.replaced(before, pairs...))
	return func() { s.write(name, before) }
}

func (s *realShop) replaced(text string, pairs ...string) string {
	s.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(text, pairs[i]) {
			s.t.Fatalf("no %q in:\n%s", pairs[i], text)
		}
		text = strings.Replace(text, pairs[i], pairs[i+1], 1)
	}
	return text
}

// streams runs drover, and checks its exit code and that it shows no secret.
func (s *realShop) streams(code int, args ...string) (string, string) {
	s.t.Helper()
	var stdout, stderr bytes.Buffer
	env := exampleEnv(&stdout, &stderr, map[string]string{
		"HOME": s.dir, "AWS_EC2_METADATA_DISABLED": "true", "SSL_CERT_FILE": s.cluster.CAFile, "DROVER_HELM": testenv.Program(s.t, "helm"),
		"DROVER_DATA": s.dir, "DROVER_CONFIG": filepath.Join(s.dir, "config.toml"), "DROVER_STATE": filepath.Join(s.dir, "state.db"),
	})
	env.Now = func() time.Time { return s.now }
	got, output := cli.Main(s.t.Context(), args, env), stdout.String()+stderr.String()
	s.t.Logf("drover %s\n%s", strings.Join(args, " "), output)
	if got != code {
		s.t.Fatalf("exit code %d, want %d", got, code)
	}
	for _, secret := range []string{realShopGitToken, registrytest.Password, s.cluster.Token, shopSecret} {
		if strings.Contains(output, secret) {
			s.t.Errorf("drover %v shows a secret", args)
		}
	}
	return stdout.String(), stderr.String()
}

// run takes a command line without quotes, and checks that the output has each pattern.
func (s *realShop) run(code int, line string, patterns ...string) string {
	s.t.Helper()
	stdout, stderr := s.streams(code, strings.Fields(line)...)
	wantText(s.t, stdout+stderr, patterns...)
	return stdout + stderr
}

// release pushes the example's template, with edits, and builds both images.
func (s *realShop) release(pairs ...string) (commit string) {
	s.t.Helper()
	commit = s.repo.Push(s.t, "main", map[string]string{"deploy/template.yml": s.replaced(s.read("template.yml"), pairs...)})
	s.registry.Push(s.t, "acme/api", commit[:7])
	s.registry.Push(s.t, "acme/web", commit[:7])
	return commit
}

func shopDeployments(namespace string) kube.Collection {
	return kube.Collection{Group: "apps", Version: "v1", Resource: "deployments", Namespace: namespace}
}

// live returns an object of the core API or a Deployment, or nil.
func (s *realShop) live(resource, namespace, name string) (object manifest.Object) {
	in := kube.Collection{Version: "v1", Resource: resource, Namespace: namespace}
	if resource == "deployments" {
		in = shopDeployments(namespace)
	}
	if err := s.cluster.Do(http.MethodGet, kubetest.Path(in)+"/"+name, "", &object); err != nil && !strings.Contains(err.Error(), "404") {
		s.t.Error(err)
	}
	return object
}

// rollOut stands in for the Deployments' controller until it is stopped.
func (s *realShop) rollOut() (stop func()) {
	done := make(chan struct{})
	var controller sync.WaitGroup
	controller.Go(func() {
		for {
			for _, namespace := range []string{"shop-stage", "shop-prod"} {
				d := s.live("deployments", namespace, "shop")
				if generation := manifest.Get(d, "metadata", "generation"); generation != manifest.Get(d, "status", "observedGeneration") {
					// It may have been pruned meanwhile.
					_ = s.cluster.Do(http.MethodPatch, kubetest.Path(shopDeployments(namespace))+"/shop/status", fmt.Sprintf(
						`{"status": {"observedGeneration": %v, "replicas": %[2]v, "readyReplicas": %[2]v, "updatedReplicas": %[2]v}}`, generation, manifest.Get(d, "spec", "replicas")), nil)
				}
			}
			select {
			case <-done:
				return
			case <-time.After(100 * time.Millisecond):
			}
		}
	})
	stop = sync.OnceFunc(func() {
		close(done)
		controller.Wait()
	})
	s.t.Cleanup(stop)
	return stop
}

func (s *realShop) kubectlApply(namespace, objects string) {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), testenv.Program(s.t, "kubectl"), "apply", "-f", "-", "--namespace", namespace,
		"--server", s.cluster.URL, "--token", s.cluster.Token, "--certificate-authority", s.cluster.CAFile)
	cmd.Env, cmd.Stdin = []string{"HOME=" + s.t.TempDir()}, strings.NewReader(objects)
	if output, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("kubectl apply: %v\n%s", err, output)
	}
}

// writes returns drover's requests to the cluster since the last call, other than reads and dry runs.
func (s *realShop) writes() (writes []string) {
	for request := range s.cluster.Requests(s.t) {
		if !strings.HasPrefix(request, "list ") && !strings.HasPrefix(request, "get ") && !strings.HasPrefix(request, "try-") {
			writes = append(writes, request)
		}
	}
	return writes
}
