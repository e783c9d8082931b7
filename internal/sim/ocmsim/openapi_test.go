package ocmsim

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"drover/internal/sim/testenv"
)

type schema struct {
	Ref        string `json:"$ref"`
	Type       string
	Items      *schema
	Properties map[string]*schema
}

type schemas map[string]*schema

func loadSchemas(t *testing.T, service string) schemas {
	file, err := os.Open(filepath.Join(testenv.Shared(t, "data/ocm-openapi"), service+".v1.json.gz"))
	must(t, err)
	defer file.Close()
	text, err := gzip.NewReader(file)
	must(t, err)
	var doc struct{ Components struct{ Schemas schemas } }
	must(t, json.NewDecoder(text).Decode(&doc))
	return doc.Components.Schemas
}

func (all schemas) check(t *testing.T, where string, s *schema, value any) {
	if s != nil && s.Ref != "" {
		s = all[path.Base(s.Ref)]
	}
	if s == nil {
		// One field is unknown on purpose, and the model lacks one that clients use.
		if !strings.HasSuffix(where, ".x_simulated") && where != "Cluster.display_name" {
			t.Errorf("%s is not in the model", where)
		}
		return
	}
	fits := false
	switch v := value.(type) {
	case map[string]any:
		fits = s.Properties != nil
		for key, inner := range v {
			all.check(t, where+"."+key, s.Properties[key], inner)
		}
	case []any:
		fits = s.Type == "array"
		for _, inner := range v {
			all.check(t, where+"[]", s.Items, inner)
		}
	case string:
		fits = s.Type == "string"
	case float64:
		fits = s.Type == "integer"
	case bool:
		fits = s.Type == "boolean"
	}
	if !fits {
		t.Errorf("%s is %T, not %s", where, value, s.Type)
	}
}

func TestRepliesFitTheOpenAPIModel(t *testing.T) {
	w := newHarness(t, `endOfLife: {"4.20": 2028-01-01}`)
	for _, p := range []Policy{{NodePool: "w", Version: "4.20.2"}, {Automatic: true}} {
		_, err := w.Book("h", p)
		must(t, err)
	}
	w.do("POST "+classic+`/addon_upgrade_policies {"version":"1.1.0","schedule_type":"manual","addon_id":"x","upgrade_type":"ADDON"}`, 201)
	w.as("env", "POST "+sl+`/cluster_logs {"cluster_uuid":"uuid-c","summary":"s","severity":"Low"}`, 201)
	for service, replies := range map[string]map[string]string{
		"clusters_mgmt": {
			classic: "Cluster", cm + "/clusters": "Cluster", hosted + "/node_pools": "NodePool", cm + "/version_gates": "VersionGate",
			busy + "/gate_agreements": "VersionGateAgreement", busy + "/upgrade_policies": "UpgradePolicy",
			busy + "/upgrade_policies/p/state": "UpgradePolicyState", hosted + "/control_plane/upgrade_policies": "ControlPlaneUpgradePolicy",
			hosted + "/node_pools/w/upgrade_policies": "NodePoolUpgradePolicy", classic + "/addon_upgrade_policies": "AddonUpgradePolicy",
			classic + "/metric_queries/alerts": "AlertsInfo", classic + "/metric_queries/cluster_operators": "ClusterOperatorsInfo",
			classic + "/metric_queries/nodes": "NodesInfo",
			cm + "/addons":                    "AddOn", classic + "/addons": "AddOnInstallation", classic + "/external_configuration/labels": "Label",
		},
		"accounts_mgmt": {am + "/current_account": "Account", am + "/labels": "Label", am + "/subscriptions?fetchLabels=true": "Subscription"},
		"addons_mgmt":   {ao + "/addons": "Addon", ao + "/clusters/id-c/addons": "AddonInstallation"},
		"service_logs":  {sl + "/clusters/cluster_logs?cluster_uuid=uuid-c": "LogEntry"},
	} {
		all := loadSchemas(t, service)
		for target, name := range replies {
			body := w.object(w.do("GET "+target, 200))
			items, _ := body["items"].([]any)
			if len(items) == 0 {
				items = []any{body} // An empty list then fails, for its unknown fields.
			}
			for _, item := range items {
				all.check(t, name, all[name], item)
			}
		}
	}
}
