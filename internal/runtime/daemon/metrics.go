package daemon

import (
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
)

// The gauges of a pass.
const (
	LastRunStatus  = "qontract_reconcile_last_run_status"
	LastRunSeconds = "qontract_reconcile_last_run_seconds"
)

// Identity tells a process from its peers in the metrics.
type Identity struct {
	Version string
	Shards  int
	// ShardID is the value of the shard_id label.
	ShardID string
}

// Metrics are a process's series. Jobs register their own collectors here, or add a source if their series are many.
type Metrics struct {
	*prometheus.Registry
	status, seconds, lastSuccess, dataErrors *prometheus.GaugeVec
	executions, ocmRequests                  *prometheus.CounterVec

	mu      sync.Mutex
	sources []func(*Scrape)
}

// NewMetrics returns a registry with the series of the runtime.
func NewMetrics(id Identity) *Metrics {
	m := &Metrics{Registry: prometheus.NewRegistry()}
	shard := prometheus.Labels{"shards": strconv.Itoa(id.Shards), "shard_id": LabelValue(id.ShardID)}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		g := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help, ConstLabels: shard}, labels)
		m.MustRegister(g)
		return g
	}
	m.status = gauge(LastRunStatus, "Exit code of the last pass.", "integration")
	m.seconds = gauge(LastRunSeconds, "Duration of the last pass.", "integration")
	m.lastSuccess = gauge("drover_last_successful_pass_timestamp_seconds", "When the task that is furthest behind last succeeded; 0 until all have.", "integration")
	m.dataErrors = gauge("drover_data_errors", "Errors in the data that belong to no one task.", "integration")
	gauge("drover_shards", "Number of shards that share the work.").WithLabelValues().Set(float64(id.Shards))
	gauge("drover_build_info", "Always 1.", "version", "go_version").WithLabelValues(LabelValue(id.Version), runtime.Version()).Set(1)
	m.executions = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "qontract_reconcile_execution_counter_total", Help: "Passes started.", ConstLabels: shard,
	}, []string{"integration"})
	m.ocmRequests = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "qontract_reconcile_ocm_request_total", Help: "Requests sent to OCM, retries included.",
	}, []string{"verb", "client_id"})
	m.MustRegister(m.executions, m.ocmRequests, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// CountPass counts one that starts.
func (m *Metrics) CountPass(integration string) { m.executions.WithLabelValues(integration).Inc() }

// EndPass records how one ended.
func (m *Metrics) EndPass(integration string, exitCode int, took time.Duration) {
	m.seconds.WithLabelValues(integration).Set(took.Seconds())
	m.status.WithLabelValues(integration).Set(float64(exitCode))
}

// CountOCMRequest counts one request to OCM.
func (m *Metrics) CountOCMRequest(verb, clientID string) {
	m.ocmRequests.WithLabelValues(verb, LabelValue(clientID)).Inc()
}

// LabelValue makes text fit for a label, which must be valid UTF-8.
func LabelValue(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
