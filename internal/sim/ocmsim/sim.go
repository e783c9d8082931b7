package ocmsim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/version"
)

// Sim is a running simulation. It is safe for concurrent use.
type Sim struct {
	// Hook, if set, is called before each API request, outside the lock: it may sleep, block or call
	// the simulator. Set it only while no request is in flight.
	Hook func(*http.Request)

	mux *http.ServeMux

	mu       sync.Mutex
	now      time.Time
	timers   timers
	seq      int
	rand     *rand.Rand
	wall     func() time.Time
	wallSeen time.Time
	speed    float64

	fleet    Fleet // settings only: the rest is moved to the fields below
	auth     auth
	graph    graph
	gates    []*gate
	addons   map[string][]string // versions so far, the newest last
	failures []*failure

	orgs                         []*org
	orgByID                      map[string]*org
	clusters                     []*cluster
	byID, bySubscription, byUUID map[string]*cluster
	byName                       map[string][]*cluster
	clusterRows                  results[*cluster]
	subscriptionRows             results[subscription]
	labelRows                    results[label]

	kube kubeClusters

	faults     faultState
	events     []Event
	violations []Violation
	requests   int
}

type org struct {
	id, name string
	labels   *labelSet
	clusters []*cluster
}

// cluster is a cluster and its subscription. Labels, policies and agreements live outside the embedded description.
type cluster struct {
	Cluster
	created string
	labels  *labelSet
	// removed clusters keep their subscription and its labels.
	removed bool
	// stale is set while no reply has shown the latest change, so that a refusal is a lost race.
	stale bool
	// listedChannel and listed are what lists show, which lags behind under Faults.Lag.
	listedChannel    string
	policies, listed []*policy
	agreements       []*agreement
	logs             []logEntry
}

// New starts a simulation. It reports all of the fleet's mistakes at once, and keeps no reference to it.
func New(f Fleet) (*Sim, error) {
	if err := asError(f.check()); err != nil {
		return nil, err
	}
	s := &Sim{
		now:  cmp.Or(f.Start.UTC(), time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)),
		rand: rand.New(rand.NewPCG(f.Seed, 0)),
		fleet: Fleet{
			Seed: f.Seed, StartDelay: f.StartDelay, EndOfLife: maps.Clone(f.EndOfLife),
			UpgradeDuration: cmp.Or(f.UpgradeDuration, time.Hour),
			TokenLifetime:   cmp.Or(f.TokenLifetime, 15*time.Minute),
		},
		addons: map[string][]string{}, orgByID: map[string]*org{},
		byID: map[string]*cluster{}, bySubscription: map[string]*cluster{}, byUUID: map[string]*cluster{},
		byName:      map[string][]*cluster{},
		clusterRows: results[*cluster]{}, subscriptionRows: results[subscription]{}, labelRows: results[label]{},
	}
	s.graph = newGraph(f, shared{s}.Now)
	s.auth = newAuth(f.Accounts, s.now)
	s.addCatalogues(f)
	for _, o := range f.Organizations {
		s.addOrg(o.withDefaults())
	}
	s.addKubeClusters(f)
	s.mux = s.routes()
	return s, nil
}

func (s *Sim) addCatalogues(f Fleet) {
	for _, r := range f.Releases {
		s.addRelease(r)
	}
	s.addGraph(f.Graph)
	for _, g := range f.Gates {
		s.gates = append(s.gates, newGate(g))
	}
	for _, a := range slices.SortedStableFunc(slices.Values(f.Addons), func(a, b AddonRelease) int { return a.At.Compare(b.At) }) {
		s.at(a.At, func() { s.addons[a.ID] = append(s.addons[a.ID], a.Version) })
	}
	for _, fl := range f.Failures {
		s.failures = append(s.failures, &failure{Failure: fl})
	}
}

func (s *Sim) addOrg(spec Organization) {
	o := &org{id: spec.ID, name: spec.Name}
	o.labels = newLabelSet(o.id, nil, spec.Labels)
	s.orgs, s.orgByID[o.id] = append(s.orgs, o), o
	for _, c := range spec.Clusters {
		s.addCluster(o, c.withDefaults())
	}
}

func (s *Sim) addCluster(o *org, spec Cluster) {
	born := time.Date(2020, 1, 1, 0, 0, len(s.clusters), 0, time.UTC)
	c := &cluster{Cluster: spec, created: stamp(born), listedChannel: spec.Channel}
	c.OrgID, c.UpgradeDuration = o.id, cmp.Or(c.UpgradeDuration, s.fleet.UpgradeDuration)
	c.labels = newLabelSet(o.id, c, spec.Labels)
	c.Labels, c.Policies, c.Agreements = nil, nil, nil
	o.clusters, s.clusters = append(o.clusters, c), append(s.clusters, c)
	s.byID[c.ID], s.bySubscription[c.SubscriptionID], s.byUUID[c.ExternalID] = c, c, c
	s.byName[c.Name] = append(s.byName[c.Name], c)
	for _, id := range spec.Agreements {
		c.agreements = append(c.agreements, &agreement{gate: s.gate(id), at: born, seen: true})
	}
	for _, p := range spec.Policies {
		s.book(c, p, 0).seen = true
	}
	s.forgetResults()
}

func (s *Sim) forgetResults() {
	clear(s.clusterRows)
	clear(s.subscriptionRows)
	clear(s.labelRows)
}

// next returns a number that it has not returned before.
func (s *Sim) next() int {
	s.seq++
	return s.seq
}

// find returns the living cluster with this id or name.
func (s *Sim) find(ref string) (*cluster, error) {
	if c := s.byID[ref]; c != nil && !c.removed {
		return c, nil
	}
	switch named := s.byName[ref]; len(named) {
	case 0:
		return nil, fmt.Errorf("there is no cluster %q", ref)
	case 1:
		return named[0], nil
	default:
		return nil, fmt.Errorf("%d clusters are named %q; give an id", len(named), ref)
	}
}

func (o Organization) withDefaults() Organization {
	o.ID, o.Name = cmp.Or(o.ID, "org-"+o.Name), cmp.Or(o.Name, o.ID)
	return o
}

func (c Cluster) withDefaults() Cluster {
	c = c.clone()
	c.ID = cmp.Or(c.ID, "id-"+c.Name)
	c.SubscriptionID = cmp.Or(c.SubscriptionID, "sub-"+c.Name)
	c.DisplayName = cmp.Or(c.DisplayName, c.Name)
	c.ExternalID = cmp.Or(c.ExternalID, "uuid-"+c.Name)
	c.State, c.SubscriptionStatus = cmp.Or(c.State, ready), cmp.Or(c.SubscriptionStatus, "Active")
	c.Region = cmp.Or(c.Region, "us-east-1")
	if c.Hosted || c.STS {
		c.Product = cmp.Or(c.Product, "rosa")
	}
	c.Product = cmp.Or(c.Product, "osd")
	if c.Channel == "" {
		c.Channel = "stable-" + parsed(c.Version).Minor().String()
	}
	for i, p := range c.NodePools {
		c.NodePools[i].Version = cmp.Or(p.Version, c.Version)
	}
	for i, a := range c.Addons {
		c.Addons[i].State = cmp.Or(a.State, ready)
	}
	return c
}

func (g Gate) withDefaults() Gate {
	g.Label = cmp.Or(g.Label, "api.openshift.com/gate-ocp")
	g.ID = cmp.Or(g.ID, g.Label[strings.LastIndex(g.Label, "/")+1:]+"-"+g.Minor)
	g.Description = cmp.Or(g.Description, "OpenShift "+g.Minor+" needs an administrator's agreement.")
	return g
}

func (c *Cluster) pool(id string) *NodePool {
	if i := slices.IndexFunc(c.NodePools, func(p NodePool) bool { return p.ID == id }); i >= 0 {
		return &c.NodePools[i]
	}
	return nil
}

func (c *Cluster) addon(id string) *Addon {
	if i := slices.IndexFunc(c.Addons, func(a Addon) bool { return a.ID == id }); i >= 0 {
		return &c.Addons[i]
	}
	return nil
}

// parsed returns the version, or the unknown one for text that is none.
func parsed(text string) version.Version {
	v, _ := version.Parse(text)
	return v
}

func asError(problems problem.List) error {
	var errs []error
	for _, p := range problems.Sorted() {
		errs = append(errs, p)
	}
	return errors.Join(errs...)
}
