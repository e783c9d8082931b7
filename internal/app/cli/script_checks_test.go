package cli_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"
)

// checkSource is a Prometheus and a webhook under each first segment of a path.
type checkSource struct {
	mu      sync.Mutex
	answers map[string]checkAnswer
	asked   []string
}

type checkAnswer struct {
	// text is a sample's value for a query, where "none" is no data, and the body for a webhook.
	text   string
	status int
}

func (s *checkSource) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	name, isQuery := strings.CutSuffix(r.URL.Path[1:], "/api/v1/query")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked = append(s.asked, fmt.Sprintln(r.Method, name, r.URL.Query().Get("query")+string(body), r.Header.Get("Authorization")))
	answer, known := s.answers[name]
	if !known || isQuery != (r.Method == http.MethodGet) {
		http.NotFound(rw, r)
		return
	}
	rw.WriteHeader(answer.status)
	const vector = `{"status":"success","data":{"resultType":"vector","result":[%s]}}`
	switch {
	case !isQuery || answer.status != http.StatusOK:
		fmt.Fprint(rw, answer.text)
	case answer.text == "none":
		fmt.Fprintf(rw, vector, "")
	default:
		fmt.Fprintf(rw, vector, `{"metric":{},"value":[1,"`+answer.text+`"]}`)
	}
}

func (w *world) source(ts *testscript.TestScript, args []string) {
	s := &w.checks
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(args) == 0 {
		fmt.Fprint(ts.Stdout(), strings.Join(s.asked, ""))
		s.asked = nil
		return
	}
	if s.answers == nil {
		s.answers = map[string]checkAnswer{}
		server := httptest.NewServer(s)
		ts.Defer(server.Close)
		ts.Setenv("SOURCE", server.URL)
	}
	status, err := strconv.Atoi(append(args, "200")[2])
	ts.Check(err)
	s.answers[args[0]] = checkAnswer{args[1], status}
}

func (w *world) rules(ts *testscript.TestScript, args []string) {
	text := strings.ReplaceAll(ts.ReadFile(args[0]), "$SOURCE", ts.Getenv("SOURCE"))
	ts.Check(os.WriteFile(ts.MkAbs("data/rules.yml"), []byte(text), 0o600))
}
