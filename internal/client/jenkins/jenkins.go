// Package jenkins reads the newest build of every job of a Jenkins instance.
package jenkins

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/BurntSushi/toml"

	"drover/internal/client/outbound"
	"drover/internal/lib/pyjson"
	"drover/internal/lib/tomlshape"
)

const (
	// timeout is long because Jenkins loads every build that it lists from disk.
	timeout      = 60 * time.Second
	maxReplySize = 256 << 20
	tree         = "jobs[name,builds[number,result,actions[lastBuiltRevision[SHA1]]]]"
)

// Build is a job's newest build.
type Build struct {
	Number int64
	// Result is empty while the build runs.
	Result string
	// Commit is what was built, or empty if Jenkins does not say.
	Commit string
	// Record is what the trigger stores, in pyjson's form: the build as Jenkins sent it, plus commit_sha if there is a Commit.
	Record json.RawMessage
}

// NewestBuilds returns each job's newest build by the job's name, in one request. A job without builds has the zero Build.
//
// The token is the instance's secret: TOML with a [jenkins] table of user, password and url. That url
// is asked in place of serverURL, as the login belongs to it. An empty token means anonymous access.
func NewestBuilds(ctx context.Context, serverURL, token string) (map[string]Build, error) {
	request, err := newRequest(ctx, serverURL, token)
	if err != nil {
		return nil, err
	}
	client := outbound.NewClient(outbound.Paired, timeout)
	body, err := outbound.Retry(ctx, func() ([]byte, error) { return outbound.Read(client, request, maxReplySize) })
	if err != nil {
		return nil, fmt.Errorf("list the builds on %s: %w", request.URL.Host, err)
	}
	builds, ok := parseJobs(body)
	if !ok {
		return nil, fmt.Errorf("list the builds on %s: the answer is not Jenkins's list of jobs", request.URL.Host)
	}
	return builds, nil
}

func newRequest(ctx context.Context, serverURL, token string) (*http.Request, error) {
	var secret struct {
		Jenkins struct{ URL, User, Password string }
	}
	login := &secret.Jenkins
	if _, err := tomlshape.Check([]byte(token)); err != nil {
		return nil, fmt.Errorf("the instance's token: %w", err)
	}
	// The parser's error is dropped because it quotes the secret.
	if token != "" && (toml.Unmarshal([]byte(token), &secret) != nil || login.User == "" || login.Password == "") {
		return nil, errors.New("the instance's token must be TOML with a [jenkins] table of url, user and password")
	}
	server, err := url.Parse(cmp.Or(login.URL, serverURL))
	if err != nil || !outbound.IsWeb(server) {
		return nil, errors.New("the instance's URL must look like https://host")
	}
	target := server.JoinPath("api", "json")
	target.RawQuery = url.Values{"tree": {tree}}.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err == nil && token != "" {
		request.SetBasicAuth(login.User, login.Password)
	}
	return request, err
}

func parseJobs(body []byte) (map[string]Build, bool) {
	var reply struct {
		Jobs []struct {
			Name string
			// Builds has the newest first; decoding into an array skips the rest.
			Builds [1]json.RawMessage
		}
	}
	if json.Unmarshal(body, &reply) != nil || reply.Jobs == nil {
		return nil, false
	}
	builds := make(map[string]Build, len(reply.Jobs))
	for _, job := range reply.Jobs {
		build, ok := parseBuild(job.Builds[0])
		if !ok {
			return nil, false
		}
		builds[job.Name] = build
	}
	return builds, true
}

func parseBuild(raw json.RawMessage) (Build, bool) {
	if raw == nil {
		return Build{}, true
	}
	var sent struct {
		Number  int64
		Result  string
		Actions []struct{ LastBuiltRevision *struct{ SHA1 string } }
	}
	whole, err := pyjson.Unmarshal(raw)
	record, _ := whole.(map[string]any)
	if err != nil || json.Unmarshal(raw, &sent) != nil || record["number"] == nil {
		return Build{}, false
	}
	build := Build{Number: sent.Number, Result: sent.Result}
	for _, action := range sent.Actions {
		if action.LastBuiltRevision != nil {
			build.Commit = action.LastBuiltRevision.SHA1
		}
	}
	if build.Commit != "" {
		record["commit_sha"] = build.Commit
	}
	build.Record, err = pyjson.Marshal(record)
	return build, err == nil
}
