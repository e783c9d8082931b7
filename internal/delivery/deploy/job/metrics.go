package job

import (
	"github.com/prometheus/client_golang/prometheus"

	"drover/internal/runtime/daemon"
)

// phase is where a key's request stands.
type phase string

const (
	idle    phase = ""
	waiting phase = "waiting"
	held    phase = "held"
	running phase = "running"
)

// result is how a try at a request ended.
type result string

const (
	succeeded   result = "succeeded"
	failed      result = "failed"
	interrupted result = "interrupted"
	dropped     result = "dropped"
)

var (
	endedDesc = prometheus.NewDesc("drover_deploys_total", "Deploys that this process has ended.", []string{"saas_file", "environment", "result"}, nil)
	lastDesc  = prometheus.NewDesc("drover_deploy_failed", "1 if the last deploy from the queue failed.", []string{"saas_file", "environment"}, nil)
	queueDesc = prometheus.NewDesc("drover_deploy_queue", "Saas files and environments with a deploy in this phase.", []string{"phase"}, nil)
)

// Describe implements prometheus.Collector.
func (*Job) Describe(out chan<- *prometheus.Desc) {
	out <- endedDesc
	out <- lastDesc
	out <- queueDesc
}

// Collect implements prometheus.Collector.
func (j *Job) Collect(out chan<- prometheus.Metric) {
	j.mu.Lock()
	defer j.mu.Unlock()
	phases := map[phase]int{}
	for key, l := range j.lanes {
		file, environment := daemon.LabelValue(key.SaasFile), daemon.LabelValue(key.Environment)
		phases[l.phase]++
		for r, n := range l.ended {
			out <- prometheus.MustNewConstMetric(endedDesc, prometheus.CounterValue, float64(n), file, environment, string(r))
		}
		lastFailed := 0.0
		if l.failed {
			lastFailed = 1
		}
		out <- prometheus.MustNewConstMetric(lastDesc, prometheus.GaugeValue, lastFailed, file, environment)
	}
	for _, p := range []phase{waiting, held, running} {
		out <- prometheus.MustNewConstMetric(queueDesc, prometheus.GaugeValue, float64(phases[p]), string(p))
	}
}
