package ocmsim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"drover/internal/lib/term"
)

const (
	cm            = "/api/clusters_mgmt/v1"
	am            = "/api/accounts_mgmt/v1"
	ao            = "/api/addons_mgmt/v1"
	sl            = "/api/service_logs/v1"
	tokenPath     = "/token"
	telemeterPath = "/api/v1/query"

	maxURL  = 8 << 10
	maxBody = 1 << 20
)

// call is a request and what is known about it.
type call struct {
	*http.Request
	query   url.Values
	body    []byte
	account *account
	fault   FaultKind
}

func (c *call) dryRun() bool {
	if strings.HasPrefix(c.URL.Path, kubePath) {
		return c.query.Has("dryRun")
	}
	return c.query.Get("dryRun") == "true"
}

// reply is an answer. It is encoded outside the lock, so its body shares nothing that can change.
type reply struct {
	status     int
	body       any
	html       string
	retryAfter string
	// reason makes it an error, and violation makes that the client's fault.
	reason    string
	violation bool
	details   any
}

type handler func(*call) *reply

func ok(body any) *reply      { return &reply{status: http.StatusOK, body: body} }
func created(body any) *reply { return &reply{status: http.StatusCreated, body: body} }
func noContent() *reply       { return &reply{status: http.StatusNoContent} }

// decline is an error that a correct client can meet.
func decline(status int, format string, args ...any) *reply {
	return &reply{status: status, reason: fmt.Sprintf(format, args...)}
}

// refuse is an error that a correct client never meets.
func refuse(status int, format string, args ...any) *reply {
	r := decline(status, format, args...)
	r.violation = true
	return r
}

func bad(format string, args ...any) *reply { return refuse(http.StatusBadRequest, format, args...) }

// excusedIf clears the client of blame if it lost a race.
func (r *reply) excusedIf(race bool) *reply {
	r.violation = r.violation && !race
	return r
}

// ServeHTTP serves OCM, the token URL (/token), Telemeter (/api/v1/query), the update service (/graph),
// each Kubernetes API (/kube/NAME) and the control routes (/_sim/).
func (s *Sim) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

// Transport serves requests for any host in process, without a socket.
func (s *Sim) Transport() http.RoundTripper { return transport{s} }

type transport struct{ sim *Sim }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	inner := r.WithContext(r.Context())
	if inner.Body == nil {
		inner.Body = http.NoBody
	}
	defer func() { _ = inner.Body.Close() }()
	if t.sim.kubeAccess(r.URL.Path).Unreachable {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	}
	w := httptest.NewRecorder()
	if r.Context().Err() == nil {
		t.sim.ServeHTTP(w, inner)
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	response := w.Result()
	response.Request = r
	return response, nil
}

// router registers handlers, each with the query parameters that it accepts.
type router func(pattern string, h handler, params ...string)

func (s *Sim) routes() *http.ServeMux {
	mux := http.NewServeMux()
	route := func(pattern string, h handler, params ...string) { mux.Handle(pattern, s.endpoint(h, params)) }
	route("POST "+tokenPath, s.token)
	route("GET "+telemeterPath, s.telemeter, "query", "time", "timeout")
	s.accountRoutes(route)
	s.clusterRoutes(route)
	s.healthRoutes(route)
	s.gateRoutes(route)
	s.policyRoutes(route)
	s.addonRoutes(route)
	s.logRoutes(route)
	s.controlRoutes(mux)
	mux.HandleFunc("GET "+graphPath, s.serveGraph)
	mux.HandleFunc(kubePath+"{server}/", s.serveKube)
	route("/", func(c *call) *reply { return refuse(http.StatusNotFound, "there is no %s %s", c.Method, c.URL.Path) })
	return mux
}

func (s *Sim) endpoint(h handler, params []string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
		if s.Hook != nil {
			hooked := r.WithContext(r.Context())
			hooked.Body = io.NopCloser(bytes.NewReader(body))
			s.Hook(hooked)
		}
		if err != nil {
			bad("the body was cut short").write(w)
			return
		}
		answer := s.serve(&call{Request: r, body: body}, h, params)
		w.Header().Set("Date", s.date().Format(http.TimeFormat))
		answer.write(w)
	}
}

func (s *Sim) serve(c *call, h handler, params []string) *reply {
	malformed := c.parse(params)
	defer s.lock()()
	s.requests++
	fault := s.faults.pick(c, s.fleet.Seed)
	c.fault = fault.Kind
	r := cmp.Or(malformed, s.faults.rejection(fault))
	if r == nil && c.URL.Path != tokenPath {
		r = s.authenticate(c)
	}
	if r == nil {
		r = h(c)
	}
	if r.violation {
		v := Violation{At: s.now, Method: c.Method, Path: c.URL.Path, Status: r.status, Reason: r.reason}
		if c.account != nil {
			v.Client = c.account.ClientID
		}
		s.violations = append(s.violations, v)
	}
	if c.fault == LostReply {
		return gatewayPage(http.StatusGatewayTimeout)
	}
	if r.reason != "" && r.body == nil {
		r.body = newErrorJSON(c.URL.Path, r, s.requests)
	}
	return r
}

// parse reads the query and checks what holds for every request.
func (c *call) parse(params []string) *reply {
	var err error
	c.query, err = url.ParseQuery(c.URL.RawQuery)
	// Go sends its own agent for a client that has set none.
	anonymous := c.UserAgent() == "" || strings.HasPrefix(c.UserAgent(), "Go-http-client/")
	switch {
	case len(c.URL.Path)+len(c.URL.RawQuery) > maxURL:
		return refuse(http.StatusRequestURITooLong, "the URL is over %d bytes", maxURL)
	case len(c.body) > maxBody:
		return refuse(http.StatusRequestEntityTooLarge, "the body is over %d bytes", maxBody)
	case err != nil:
		return bad("the query is not URL-encoded: %v", err)
	case anonymous && c.URL.Path != telemeterPath:
		return bad("the request has no User-Agent of its own")
	case c.Pattern == "/":
		return nil
	}
	for name, values := range c.query {
		if !slices.Contains(params, name) || len(values) > 1 {
			return bad("query parameter %q is unknown or repeated", name)
		}
	}
	return nil
}

func (c *call) hasType(want string) bool {
	have, _, _ := mime.ParseMediaType(c.Header.Get("Content-Type"))
	return have == want
}

// decode reads a JSON object that may have only the given fields, and "kind".
func (c *call) decode(into any, fields ...string) *reply {
	if !c.hasType("application/json") {
		return bad("the body must be application/json")
	}
	var keys map[string]json.RawMessage
	if err := json.Unmarshal(c.body, &keys); err != nil {
		return bad("the body is not a JSON object: %v", err)
	}
	for key := range keys {
		if key != "kind" && !slices.Contains(fields, key) {
			return bad("field %q does not belong in this body (known: %s)", key, strings.Join(fields, ", "))
		}
	}
	if err := decodeStrictly(c.body, into); err != nil {
		return bad("the body is invalid: %v", err)
	}
	return nil
}

func decodeStrictly(data []byte, into any) error {
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	return d.Decode(into)
}

func (r *reply) write(w http.ResponseWriter) {
	if r.retryAfter != "" {
		w.Header().Set("Retry-After", r.retryAfter)
	}
	// A failed write means that the client has gone, and there is nobody to tell.
	switch {
	case r.html != "":
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(r.status)
		_, _ = io.WriteString(w, r.html)
	case r.body != nil:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(r.status)
		_ = json.NewEncoder(term.SafeJSON(w)).Encode(r.body)
	default:
		w.WriteHeader(r.status)
	}
}

// link is what every object starts with, and all that a reference to one has.
type link struct {
	Kind string `json:"kind,omitempty"`
	ID   string `json:"id,omitempty"`
	Href string `json:"href,omitempty"`
	// Extra is in no version of the API. Clients must ignore fields that they do not know.
	Extra bool `json:"x_simulated,omitempty"`
}

func object(kind, collection, id string) link {
	return link{Kind: kind, ID: id, Href: collection + "/" + id, Extra: true}
}

type errorJSON struct {
	link
	Code        string `json:"code"`
	Reason      string `json:"reason"`
	OperationID string `json:"operation_id"`
	Details     any    `json:"details,omitempty"`
}

func newErrorJSON(path string, r *reply, request int) errorJSON {
	base, prefix, id := cm, "CLUSTERS-MGMT-", strconv.Itoa(r.status)
	if strings.HasPrefix(path, am) {
		// Here the number is not the HTTP status.
		base, prefix, id = am, "ACCT-MGMT-", strconv.Itoa(r.status%100+7)
	}
	return errorJSON{
		link: object("Error", base+"/errors", id), Code: prefix + id, Reason: r.reason, Details: r.details,
		OperationID: fmt.Sprintf("00000000-0000-4000-8000-%012d", request),
	}
}
