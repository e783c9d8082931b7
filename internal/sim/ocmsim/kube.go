package ocmsim

import (
	"bytes"
	"cmp"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"drover/internal/sim/capisim"
	"drover/internal/sim/kubesim"
	"drover/internal/sim/openshiftsim"
)

// kubePath and a name lead to the API of a self-managed cluster or a management cluster.
const kubePath = "/kube/"

// kubeClusters are the clusters outside OCM.
type kubeClusters struct {
	// names holds the servers in order of creation.
	names       []string
	servers     map[string]*kubesim.Server
	openShift   map[string]*openshiftsim.Sim
	managements map[string]*capisim.Sim
}

func (s *Sim) addKubeClusters(f Fleet) {
	s.kube = kubeClusters{servers: map[string]*kubesim.Server{}, openShift: map[string]*openshiftsim.Sim{}, managements: map[string]*capisim.Sim{}}
	for _, spec := range f.OpenShift {
		spec.UpgradeDuration = cmp.Or(spec.UpgradeDuration, s.fleet.UpgradeDuration)
		c := openshiftsim.New(shared{s}, spec.WithDefaults())
		s.kube.names, s.kube.servers[spec.Name], s.kube.openShift[spec.Name] = append(s.kube.names, spec.Name), c.Server(), c
	}
	for _, spec := range f.ClusterAPI {
		m := capisim.New(shared{s}, spec.WithDefaults(), s.fleet.UpgradeDuration)
		s.kube.names, s.kube.servers[spec.Name], s.kube.managements[spec.Name] = append(s.kube.names, spec.Name), m.Server(), m
	}
}

// Kubeconfig returns a kubeconfig with a context for each self-managed cluster and each management cluster.
// url is where the Sim is served, over HTTPS, and authority that server's certificate in PEM. With Transport,
// any https URL will do, and no certificate.
func (s *Sim) Kubeconfig(url string, authority []byte) []byte {
	return kubesim.Kubeconfig(url+kubePath, authority, s.kube.names)
}

// ServeTLS serves a handler, which is usually the Sim itself, on loopback until stop is called.
// It returns the kubeconfig that leads there.
func (s *Sim) ServeTLS(h http.Handler) (kubeconfig []byte, stop func()) {
	server := httptest.NewUnstartedServer(h)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return s.Kubeconfig(server.URL, authority), func() {
		// Close alone would wait for the requests that hang.
		server.CloseClientConnections()
		server.Close()
	}
}

// kubeAccess returns what stands before the server that a path leads to.
func (s *Sim) kubeAccess(path string) kubesim.Access {
	rest, isKube := strings.CutPrefix(path, kubePath)
	name, _, _ := strings.Cut(rest, "/")
	if !isKube || s.kube.servers[name] == nil {
		return kubesim.Access{}
	}
	defer s.lock()()
	return *s.kube.servers[name].Access
}

func (s *Sim) serveKube(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBody))
	if s.Hook != nil {
		hooked := r.WithContext(r.Context())
		hooked.Body = io.NopCloser(bytes.NewReader(body))
		s.Hook(hooked)
	}
	switch access := s.kubeAccess(r.URL.Path); {
	case access.Unreachable:
		hangUp(w)
		return
	case access.Hanging:
		<-r.Context().Done()
	case access.Latency > 0:
		select {
		case <-r.Context().Done():
		case <-time.After(access.Latency):
		}
	}
	if err != nil || r.Context().Err() != nil {
		hangUp(w)
		return
	}
	answer, retryAfter := s.answerKube(&call{Request: r, query: r.URL.Query(), body: body})
	if retryAfter != "" {
		w.Header().Set("Retry-After", retryAfter)
	}
	w.Header().Set("Date", s.date().Format(http.TimeFormat))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(answer.Status)
	// A failed write means that the client has gone, and there is nobody to tell.
	_, _ = w.Write(answer.Body)
}

// hangUp drops the connection, or answers as a proxy would where it cannot.
func hangUp(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		gatewayPage(http.StatusBadGateway).write(w)
		return
	}
	_ = conn.Close()
}

func (s *Sim) answerKube(c *call) (answer *kubesim.Reply, retryAfter string) {
	defer s.lock()()
	s.requests++
	name := c.PathValue("server")
	server := s.kube.servers[name]
	if server == nil {
		return kubesim.Decline(http.StatusNotFound, "there is no cluster %q", name), ""
	}
	fault := s.faults.pick(c, s.fleet.Seed)
	if r := s.faults.rejection(fault); r != nil {
		return kubesim.Decline(r.status, "%s", cmp.Or(r.reason, http.StatusText(r.status))), r.retryAfter
	}
	answer = server.Serve(kubesim.Request{
		Method: c.Method, Path: strings.TrimPrefix(c.URL.Path, kubePath+name), Query: c.query, Header: c.Header, Body: c.body, PageCap: s.faults.PageCap,
	})
	for _, reason := range answer.Violations {
		s.violations = append(s.violations, Violation{At: s.now, Client: kubesim.User, Method: c.Method, Path: c.URL.Path, Status: answer.Status, Reason: reason})
	}
	if fault.Kind == LostReply {
		return kubesim.Decline(http.StatusGatewayTimeout, "Timeout: request did not complete within the allotted timeout"), ""
	}
	return answer, ""
}
