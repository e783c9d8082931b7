package check_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"drover/internal/client/prometheus"
	"drover/internal/policy/brake"
	"drover/internal/sim/simtest"
	"drover/internal/sim/testenv"
	"drover/internal/upgrade/check"
	"drover/internal/upgrade/plan"
)

// oddName would end a string, and match other clusters, if it were not escaped.
const oddName = `a"} or b{c='.*\`

// realPrometheus scrapes the error ratios of a few clusters. setStage returns once the server has the new one.
func realPrometheus(t *testing.T) (url string, setStage func(ratio float64)) {
	var stage atomic.Value
	stage.Store(0.0)
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "errors{cluster=\"stage\"} %v\nerrors{cluster=\"sick\"} 1\nerrors{cluster=%q} 0.005\n", stage.Load(), oddName)
	}))
	t.Cleanup(target.Close)
	dir, address := t.TempDir(), fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	config := fmt.Sprintf("scrape_configs: [{job_name: shop, scrape_interval: 1s, static_configs: [{targets: ['%s']}]}]", target.Listener.Addr())
	must(t, os.WriteFile(filepath.Join(dir, "p.yml"), []byte(config), 0o600))
	server := testenv.Start(t, "prometheus", nil, "--config.file="+dir+"/p.yml", "--storage.tsdb.path="+dir+"/data", "--web.listen-address="+address)

	client := prometheus.New(prometheus.Config{BaseURL: "http://" + address})
	return "http://" + address, func(ratio float64) {
		stage.Store(ratio)
		server.WaitFor(t, func() bool {
			samples, _ := client.Query(t.Context(), `errors{cluster="stage"}`)
			return len(samples) == 1 && samples[0].Value == ratio
		})
	}
}

func TestWithARealPrometheus(t *testing.T) {
	// upgraded returns a fleet whose stage has upgraded, and has passed its check for part of the time.
	upgraded := func(t *testing.T, url string) *simtest.World {
		errors := `{name: errors, when: after, for: 4h, prometheus: {url: '` + url + `', query: 'errors{cluster="$cluster"}', max: 0.01}}`
		w := start(t, shop(cluster("stage", "stage"), cluster("prod", "prod")), nil, errors)
		w.Run(t.Context(), 4*time.Hour, step)
		wantStory(t, w, "booked:stage")
		return w
	}

	var waiting *simtest.World
	// The server ends with this subtest.
	t.Run("up", func(t *testing.T) {
		url, setStage := realPrometheus(t)
		setStage(0.001)
		wantEscapesAndDoubts(t, url)

		well, sick := upgraded(t, url), upgraded(t, url)
		waiting = upgraded(t, url)
		well.Run(t.Context(), 4*time.Hour, step)
		wantStory(t, well, "booked:stage check-passed:stage booked:prod")

		setStage(0.2)
		sick.Apply(t.Context())
		setStage(0.001)
		sick.Run(t.Context(), 48*time.Hour, time.Hour)
		wantStory(t, sick, "booked:stage check-failed:stage halted:")
	})
	if waiting == nil {
		return
	}
	t.Run("down", func(t *testing.T) {
		waiting.Run(t.Context(), 48*time.Hour, time.Hour)
		said := waiting.Apply(t.Context()).AllProblems().Text()
		if !strings.Contains(said, "check errors has no answer, so it holds") {
			t.Errorf("the pass said %q", said)
		}
		wantStory(t, waiting, "booked:stage")
	})
}

func wantEscapesAndDoubts(t *testing.T, url string) {
	t.Helper()
	m := &plan.Member{}
	m.Name = oddName
	for query, want := range map[string]string{
		`errors{cluster="$cluster"}`:           "pass: the value is 0.005",
		`errors{cluster='$cluster'}`:           "pass: the value is 0.005",
		"errors{cluster=`$cluster`}":           "pass: the value is 0.005",
		`errors{cluster=~"$cluster"} # $other`: "pass: the value is 0.005",
		`errors{cluster=~"$cluster|sick"}`:     "fail: 1 is above max 0.01",
		`errors{cluster="$clusterId"}`:         "unknown: $clusterId is not known",
		`errors{cluster="nobody"}`:             "unknown: there is no data",
		`vector(0) / 0`:                        "unknown: the value is NaN",
		`errors[5m]`:                           "unknown: query on 127.0.0.1",
		`errors{`:                              "unknown: query on 127.0.0.1",
	} {
		c := &brake.Check{Prometheus: &brake.Query{URL: url, Query: query, Max: new(0.01)}}
		a := check.NewAsker(check.Access{}).Ask(t.Context(), check.Place{}, []plan.Question{{Member: m, Check: c}}, false)[0]
		if got := string(a.Result) + ": " + a.Message; !strings.HasPrefix(got, want) {
			t.Errorf("%s gave %s, want %s", query, got, want)
		}
	}
}
