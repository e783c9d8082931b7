package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"drover/internal/app/cli"
	"drover/internal/client/prometheus"
	"drover/internal/delivery/manifest"
	"drover/internal/sim/testenv"
)

// clockAhead makes the test binary be drover, with a clock that is ahead by this duration. A soak takes days, and a kill takes a process.
const clockAhead = "TEST_CLOCK_AHEAD"

func TestMain(m *testing.M) {
	ahead, err := time.ParseDuration(os.Getenv(clockAhead))
	if err != nil {
		os.Exit(m.Run())
	}
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	os.Exit(cli.Main(ctx, os.Args[1:], cli.Env{
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv, Now: func() time.Time { return time.Now().Add(ahead) },
	}))
}

const shopSLO = `$schema: /app-sre/slo-document-1.yml
name: shop
namespaces:
- namespace: {$ref: /shop/shop-stage.yml}
  prometheusAccess: {url: %q}
slos:
- {name: availability, SLIType: availability, expr: shop_availability, SLOParameters: {window: 28d}, SLOTarget: 0.99, SLOTargetUnit: percent_0_1}
`

// startShopPrometheus scrapes the shop's availability. set returns once the server has the value.
func startShopPrometheus(t *testing.T) (url string, set func(float64)) {
	var availability atomic.Value
	availability.Store(1.0)
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, "shop_availability", availability.Load())
	}))
	t.Cleanup(target.Close)
	dir, address := t.TempDir(), fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	config := fmt.Sprintf("scrape_configs: [{job_name: shop, scrape_interval: 500ms, static_configs: [{targets: ['%s']}]}]", target.Listener.Addr())
	if err := os.WriteFile(filepath.Join(dir, "p.yml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	server := testenv.Start(t, "prometheus", nil, "--config.file="+dir+"/p.yml", "--storage.tsdb.path="+dir+"/data", "--web.listen-address="+address)
	client := prometheus.New(prometheus.Config{BaseURL: "http://" + address})
	return "http://" + address, func(value float64) {
		availability.Store(value)
		server.WaitFor(t, func() bool {
			samples, _ := client.Query(t.Context(), "shop_availability")
			return len(samples) == 1 && samples[0].Value == value
		})
	}
}

// shopService is one drover run on the shop, which the test kills and starts again.
type shopService struct {
	*realShop
	process *exec.Cmd
	ahead   time.Duration
	// deploys are those that should have ended so far, as "environment commit".
	deploys []string
}

func (s *shopService) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *shopService) start() {
	log, err := os.Create(filepath.Join(s.dir, "service.log"))
	s.must(err)
	defer log.Close()
	binary, err := os.Executable()
	s.must(err)
	s.process = exec.Command(binary, strings.Fields("run --jobs triggers,deploys,promotions --interval 150ms --listen 127.0.0.1:0 --log-level debug")...)
	s.process.Stderr, s.process.Env = log, []string{
		"HOME=" + s.dir, "AWS_EC2_METADATA_DISABLED=true", "SSL_CERT_FILE=" + s.cluster.CAFile, clockAhead + "=" + s.ahead.String(),
		"DROVER_DATA=" + s.dir, "DROVER_CONFIG=" + filepath.Join(s.dir, "config.toml"), "DROVER_STATE=" + filepath.Join(s.dir, "state.db"),
	}
	s.must(s.process.Start())
}

func (s *shopService) kill() {
	// Both fail only for a process that has ended, or say that it was killed.
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
	if log := s.read("service.log"); strings.Contains(log, `"level":"ERROR"`) {
		s.t.Errorf("the service has logged an error:\n%s", log)
	}
}

// restartAfter kills the service, and starts it when some time has passed.
func (s *shopService) restartAfter(pause time.Duration) {
	s.kill()
	s.ahead += pause
	s.start()
}

func (s *shopService) logged(pattern string) int {
	return len(regexp.MustCompile(pattern).FindAllString(s.read("service.log"), -1))
}

func (s *shopService) await(pattern string, times int) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); s.logged(pattern) < times; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("no %q in:\n%s", pattern, s.read("service.log"))
		}
	}
}

// settle waits until each job has made a whole pass.
func (s *shopService) settle() {
	s.t.Helper()
	passes := map[string]int{}
	for _, job := range []string{"triggers", "deploys", "promotions"} {
		pattern := `"pass ended","job":"` + job
		passes[pattern] = s.logged(pattern) + 2
	}
	for pattern, times := range passes {
		s.await(pattern, times)
	}
}

func (s *shopService) command(line string, patterns ...string) string {
	s.t.Helper()
	s.now = time.Now().Add(s.ahead)
	return s.run(0, line, patterns...)
}

// wantQuiet checks that the journal has each deploy so far, once, and that no other is under way.
func (s *shopService) wantQuiet() {
	s.t.Helper()
	s.settle()
	var history struct {
		Entries []struct {
			Kind, Env string
			Deploy    struct{ Commit string }
		}
	}
	s.must(json.Unmarshal([]byte(s.command("deploy history -o json")), &history))
	var ended []string
	last := ""
	for _, e := range history.Entries {
		last = e.Kind
		if e.Kind == "finished" || e.Kind == "failed" {
			ended = append(ended, e.Env+" "+e.Deploy.Commit)
		}
		if e.Kind == "failed" {
			s.t.Errorf("a deploy has failed: %+v", e)
		}
	}
	if !slices.Equal(ended, s.deploys) || last == "started" {
		s.t.Fatalf("the journal has %v and ends with %q, want %v", ended, last, s.deploys)
	}
}

// wantDeploy follows a deploy that is due. The service is killed as it begins, stopped and killed in its rollout, and killed after it.
func (s *shopService) wantDeploy(environment, namespace, commit string) {
	s.t.Helper()
	s.await(`"deploying".*"environment":"`+environment, 1)
	s.restartAfter(0)
	s.await("Waiting for 1 to roll out", 1)
	s.settle()
	s.must(s.process.Process.Signal(syscall.SIGTERM))
	s.must(s.process.Wait())
	s.await("interrupted, and stays in the queue", 1)
	s.start()
	s.await("Waiting for 1 to roll out", 1)
	s.kill()

	s.deploys = append(s.deploys, environment+" "+commit)
	s.wantImage(namespace, commit)
	live := s.live("deployments", namespace, "shop")
	s.cluster.SetStatus(s.t, shopDeployments(namespace), "shop", fmt.Sprintf(
		`{"observedGeneration": %v, "replicas": %[2]v, "readyReplicas": %[2]v, "updatedReplicas": %[2]v}`,
		manifest.Get(live, "metadata", "generation"), manifest.Get(live, "spec", "replicas")))
	s.start()
	s.await(`"deployed".*`+commit+`.*"created":0,"updated":0`, 1)
	s.settle()
	s.restartAfter(0)
	s.wantQuiet()

	// Every write to a Deployment makes a generation.
	deploys := strings.Count(strings.Join(s.deploys, " "), environment)
	if generation := manifest.Get(s.live("deployments", namespace, "shop"), "metadata", "generation"); fmt.Sprint(generation) != fmt.Sprint(deploys) {
		s.t.Fatalf("%d deploys to %s have made %v generations", deploys, environment, generation)
	}
}

// TestAServicesWholeLife runs on git http-backend, docker-registry, kube-apiserver and Prometheus.
func TestAServicesWholeLife(t *testing.T) {
	const day = 24 * time.Hour
	prometheusURL, setAvailability := startShopPrometheus(t)
	s := &shopService{realShop: startRealShop(t)}
	s.write("data/shop/slo.yml", fmt.Sprintf(shopSLO, prometheusURL))
	s.edit(shopSaas, examplePin, s.release(), "    parameters: {REPLICAS: 3}", "    parameters: {REPLICAS: 3}\n    slos: [{$ref: /shop/slo.yml}]")
	s.command("triggers apply --init")
	s.start()
	t.Cleanup(s.kill)

	t.Log("A push waits for both images, and goes to stage.")
	good := s.repo.Push(t, "main", map[string]string{"main.go": "good"})
	s.registry.Push(t, "acme/api", good[:7])
	s.wantQuiet()
	s.restartAfter(0)
	s.registry.Push(t, "acme/web", good[:7])
	s.wantDeploy("stage", "shop-stage", good)

	t.Log("It soaks, waits for the SLO, and goes to production.")
	s.restartAfter(day / 2)
	s.wantQuiet()
	s.command("promotions plan", "has soaked 0.5 of 1 days")
	setAvailability(0.9)
	s.restartAfter(day / 2)
	s.wantQuiet()
	s.command("promotions plan", `availability.*0\.9`)
	setAvailability(1)
	s.wantDeploy("production", "shop-prod", good)

	t.Log("A bad commit gets as far.")
	bad := s.release("port: 80", "port: 81")
	s.wantDeploy("stage", "shop-stage", bad)
	s.restartAfter(day)
	s.wantDeploy("production", "shop-prod", bad)

	t.Log("Its rollback stays.")
	s.command("deploy rollback --saas-file-name saas-shop --env-name production --reason Checkout --by ann", bad[:7]+" -> "+good[:7])
	s.wantDeploy("production", "shop-prod", good)
	s.restartAfter(2 * day)
	s.wantQuiet()
	s.command("promotions plan", "a person moved it off "+bad[:7])

	t.Log("The fix goes through.")
	fix := s.release()
	s.wantDeploy("stage", "shop-stage", fix)
	s.restartAfter(day)
	s.wantDeploy("production", "shop-prod", fix)
	if runs := s.runs(); len(runs) > 0 {
		t.Errorf("Tekton has got %+v", runs)
	}
}
