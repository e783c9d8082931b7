// Package kubesimtest talks to a simulated Kubernetes API without any client library.
package kubesimtest

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"drover/internal/sim/kubesim"
	"drover/internal/sim/ocmsim"
)

// API is one server of a simulation.
type API struct {
	*ocmsim.Sim
	T *testing.T
	// Server is its name.
	Server string
}

// Start runs a fleet file, and returns the server of that name.
func Start(t *testing.T, server, fleet string) API {
	t.Helper()
	a := API{T: t, Server: server}
	f, err := ocmsim.ParseFleet("fleet.yml", []byte(fleet))
	a.Must(err)
	a.Sim, err = ocmsim.New(f)
	a.Must(err)
	return a
}

// Must ends the test at an error.
func (a API) Must(err error) {
	a.T.Helper()
	if err != nil {
		a.T.Fatal(err)
	}
}

// Send makes a request with the token. Its body is a merge patch.
func (a API) Send(method, path, body string) (status int, answer []byte) {
	a.T.Helper()
	r, err := http.NewRequestWithContext(a.T.Context(), method, "https://sim.invalid/kube/"+a.Server+path, strings.NewReader(body))
	a.Must(err)
	r.Header.Set("Authorization", "Bearer "+kubesim.Token)
	r.Header.Set("Content-Type", "application/merge-patch+json")
	response, err := a.Transport().RoundTrip(r)
	a.Must(err)
	defer func() { _ = response.Body.Close() }()
	answer, err = io.ReadAll(response.Body)
	a.Must(err)
	return response.StatusCode, answer
}

// Get returns what is at a path.
func (a API) Get(path string) []byte {
	a.T.Helper()
	status, answer := a.Send(http.MethodGet, path, "")
	if status != http.StatusOK {
		a.T.Fatalf("GET %s: %d %s", path, status, answer)
	}
	return answer
}

// Patch sends fields, such as `"spec":{}`, with the object's present resourceVersion.
func (a API) Patch(path, fields string) (status int, answer []byte) {
	a.T.Helper()
	var object struct{ Metadata kubesim.Meta }
	plain, _, _ := strings.Cut(path, "?")
	a.Must(json.Unmarshal(a.Get(plain), &object))
	return a.Send(http.MethodPatch, path, `{"metadata":{"resourceVersion":"`+object.Metadata.ResourceVersion+`"},`+fields+`}`)
}

// WantLog compares the whole log, one event to a line.
func (a API) WantLog(want ...string) {
	a.T.Helper()
	var got []string
	for _, e := range a.Events() {
		parts := []string{e.At.Format("15:04"), string(e.Kind), e.Client, e.NodePool, e.Version, e.Channel, e.Gate, e.Key, e.Risks}
		got = append(got, strings.Join(strings.Fields(strings.Join(parts, " ")), " "))
	}
	if have := strings.Join(got, "\n"); have != strings.Join(want, "\n") {
		a.T.Errorf("the log is\n%s\nwant\n%s", have, strings.Join(want, "\n"))
	}
}

// WantViolation expects one whose reason has this text, or none at all if it is empty.
func (a API) WantViolation(text string) {
	a.T.Helper()
	var reasons string
	for _, v := range a.Violations() {
		reasons += v.Reason + "\n"
	}
	if !strings.Contains(reasons, text) || text == "" && reasons != "" {
		a.T.Errorf("the violations are %q, want %q", reasons, text)
	}
}
