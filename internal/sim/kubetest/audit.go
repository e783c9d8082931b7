package kubetest

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"
)

// auditPolicy logs a request before it is answered, so that a client that has ended is in the log whole.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete]
rules: [{level: Metadata, users: [admin]}]`

// Requests counts what drover has asked about objects since the last call, by "verb resource namespace".
// The verb of a dry run starts with "try-".
func (s *Server) Requests(t testing.TB) map[string]int {
	t.Helper()
	log, err := os.ReadFile(s.audit)
	must(t, err)
	log = log[:bytes.LastIndexByte(log, '\n')+1]
	counts := map[string]int{}
	for line := range bytes.Lines(log[s.seen:]) {
		var event struct {
			Verb, UserAgent, RequestURI string
			ObjectRef                   *struct{ Resource, Namespace string }
		}
		must(t, json.Unmarshal(line, &event))
		if strings.Contains(event.RequestURI, "dryRun=All") {
			event.Verb = "try-" + event.Verb
		}
		if event.ObjectRef != nil && strings.HasPrefix(event.UserAgent, "drover") {
			counts[event.Verb+" "+event.ObjectRef.Resource+" "+event.ObjectRef.Namespace]++
		}
	}
	s.seen = len(log)
	return counts
}
