package job

import (
	"maps"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"drover/internal/labels"
	"drover/internal/runtime/daemon"
)

func fleetDesc(name, help string, variable ...string) *prometheus.Desc {
	return prometheus.NewDesc("fleet_labeler_"+name, help, variable, prometheus.Labels{"integration": labels.Fleet.Integration()})
}

var (
	duplicateMatches = fleetDesc("duplicate_cluster_matches", "Clusters that match several defaults of a spec.", "ocm_name", "spec")
	renderingErrors  = fleetDesc("label_rendering_error", "New clusters whose label template failed.", "ocm_name", "spec")
	managedLabels    = fleetDesc("managed_labels", "Labels in a spec's inventory.", "ocm_name", "spec")
	managedClusters  = fleetDesc("managed_clusters", "Distinct clusters in all inventories.")
)

// Describe implements prometheus.Collector.
func (j *Job) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{duplicateMatches, renderingErrors, managedLabels, managedClusters} {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (j *Job) Collect(out chan<- prometheus.Metric) {
	j.mu.Lock()
	latest, clusters := maps.Clone(j.latest), j.managedClusters
	j.mu.Unlock()
	if latest == nil || !slices.Contains(j.cfg.Engine.Options.Selected(), labels.Fleet) {
		return
	}
	gauge := func(desc *prometheus.Desc, value int, values ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), values...)
	}
	gauge(managedClusters, clusters)
	// Two files may give one name, and a repeated series would fail the whole scrape.
	seen := map[[2]string]bool{}
	for _, key := range slices.Sorted(maps.Keys(latest)) {
		r := latest[key]
		if r == nil || r.Figures == nil {
			continue
		}
		id := [2]string{daemon.LabelValue(r.Env), daemon.LabelValue(r.Name)}
		if seen[id] {
			continue
		}
		seen[id] = true
		gauge(managedLabels, r.Figures.ManagedLabels, id[:]...)
		if !r.Blind {
			gauge(duplicateMatches, r.Figures.DuplicateMatches, id[:]...)
			gauge(renderingErrors, r.Figures.RenderingErrors, id[:]...)
		}
	}
}
