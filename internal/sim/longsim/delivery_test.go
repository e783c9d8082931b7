package longsim_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"drover/internal/client/kube"
	"drover/internal/data/appinterface"
	"drover/internal/data/datarepo"
	"drover/internal/data/settings"
	"drover/internal/delivery/deploy"
	"drover/internal/delivery/manifest"
	"drover/internal/delivery/promotion"
	"drover/internal/delivery/render"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/source"
	"drover/internal/delivery/trigger"
	"drover/internal/delivery/trigger/plan"
	"drover/internal/sim/gittest"
	"drover/internal/sim/kubetest"
	"drover/internal/sim/registrytest"
)

// shop is the delivery example on a real Git server and kube-apiserver. It is also the pipeline, which repeats a failed deploy.
type shop struct {
	folder
	repo     *gittest.Repo
	registry *registrytest.Fake
	cluster  *kubetest.Server
	clients  *source.Clients
	pool     *kube.Pool
	// head is the newest commit, and unbuilt its images that are still to come.
	head    string
	unbuilt []string
	// runs has the ids of those started, and reasons their causes. queue is their environments.
	runs, reasons map[string]bool
	queue         []string
	// staged is when each tag first ran on stage.
	staged           map[string]time.Time
	commits, deploys int
}

func (r *run) newShop() *shop {
	git := gittest.Start(r, gittest.Options{})
	s := &shop{
		repo: git.Create(r, "acme/shop"), registry: registrytest.StartFake(r, registrytest.Options{}), cluster: kubetest.Start(r),
		runs: map[string]bool{}, reasons: map[string]bool{}, staged: map[string]time.Time{},
	}
	s.clients, s.pool = source.NewClients("drover/test", s.cluster.Getenv), kube.NewPool("drover/test", s.cluster.Getenv)
	s.cluster.CreateNamespace(r, "shop-stage")
	s.cluster.CreateNamespace(r, "shop-prod")
	s.folder = r.copyExample("delivery", "https://gitlab.example.com", git.URL, "registry.example.com", s.registry.Host, "https://api.east.example.com:6443", s.cluster.URL)
	s.commit()
	tree := s.load()
	(&trigger.Engine{Store: r.Store, Init: true, Now: r.Sim.Now}).Apply(r.Context(), s.input(tree))
	return s
}

// commit has no replicas, so that no controller is needed.
func (s *shop) commit() {
	s.head = s.repo.Push(s, "main", map[string]string{"deploy/template.yml": strings.Replace(s.read("template.yml"), "${{REPLICAS}}", "0", 1)})
	s.unbuilt = []string{"acme/api", "acme/web"}
	s.commits++
}

func (s *shop) develop() {
	if s.random.IntN(48) == 0 {
		s.commit()
	}
}

func (s *shop) input(tree *appinterface.Tree) trigger.Input {
	in := (&trigger.Outside{Clients: s.clients, Now: s.Sim.Now}).Input(tree, settings.Settings{HashLength: 7}, password(s.cluster.Token))
	in.Launcher = func(*saas.File) trigger.Launcher { return s }
	return in
}

func (s *shop) Check(context.Context) (string, error) { return "", nil }

// Start sometimes loses its answer.
func (s *shop) Start(_ context.Context, a plan.Action) (string, error) {
	if !s.runs[a.ID] {
		if a.Environment == "stage" && (s.reasons[a.Reason] || strings.Contains(a.Reason, s.head) && len(s.unbuilt) > 0) {
			s.Errorf("a run that is a repeat, or lacks the images %v: %s", s.unbuilt, a.Reason)
		}
		s.runs[a.ID], s.reasons[a.Reason], s.queue = true, true, append(s.queue, a.Environment)
	}
	if s.random.IntN(10) == 0 {
		return "", errors.New("timeout")
	}
	return a.ID, nil
}

func (s *shop) pass() {
	if len(s.unbuilt) > 0 && s.random.IntN(2) == 0 {
		s.registry.Push(s, s.unbuilt[0], s.head[:7])
		s.unbuilt = s.unbuilt[1:]
	}
	tree, store, secrets := s.load(), s.Reconciler.Store, password(s.cluster.Token)
	in := s.input(tree)
	(&trigger.Engine{Store: store, Now: s.Sim.Now}).Apply(s.Context(), in)
	set, records := saas.Load(tree, settings.Settings{HashLength: 7}), promotion.Records{Store: store}
	from := source.New(s.clients, set, secrets)
	engine := &deploy.Engine{
		Tree: tree, Set: set, Secrets: secrets, Source: from, Renderer: &render.Renderer{Source: from, Mask: &manifest.Mask{}}, Kube: s.pool, Records: records,
		Timeout: time.Minute, Poll: time.Second, Workers: 2, Now: s.Sim.Now, Progress: s.Logf,
	}
	s.queue = slices.DeleteFunc(s.queue, func(env string) bool {
		defer s.watch()
		s.deploys++
		return !engine.Apply(s.Context(), deploy.Unit{File: set.Files[0], Environment: env}).Problems.Failed()
	})
	book, _ := in.Book(s.Context(), store, true)
	(&promotion.Pass{
		Set: set, Source: from, Records: records, Book: book, Now: s.Sim.Now(),
		Repo: func() (datarepo.Repo, error) { return datarepo.WorkingTree(), nil },
	}).Run(s.Context(), true)
}

// tag returns what a namespace runs, or "".
func (s *shop) tag(namespace string) string {
	var d manifest.Object
	if s.cluster.Do(http.MethodGet, "/apis/apps/v1/namespaces/"+namespace+"/deployments/shop", "", &d) != nil {
		return ""
	}
	images, _ := d.Images()
	return images[0][strings.LastIndex(images[0], ":")+1:]
}

func (s *shop) watch() {
	now, stage, prod := s.Sim.Now(), s.tag("shop-stage"), s.tag("shop-prod")
	if s.staged[stage].IsZero() {
		s.staged[stage] = now
	}
	if since := s.staged[prod]; prod != "" && (since.IsZero() || now.Sub(since) < day) {
		s.Fatalf("%s: production runs %s, which reached stage at %s", now, prod, since)
	}
}

func (s *shop) check() {
	if got := fmt.Sprint(s.tag("shop-stage"), " ", s.tag("shop-prod")); got != s.head[:7]+" "+s.head[:7] || len(s.queue) > 0 {
		s.Errorf("stage and production run %s, the head is %s, and %v are queued", got, s.head, s.queue)
	}
	s.Logf("%d commits, %d pipeline runs, %d deploys", s.commits, len(s.runs), s.deploys)
}
