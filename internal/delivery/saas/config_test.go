package saas

import (
	"strings"
	"testing"
)

const plainConfig = `{"delete": null, "disable": null, "images": null, "name": null, "namespace": {"app": {"name": "shop"}, ` +
	`"cluster": {"name": "east", "serverUrl": "https://api.east.example:6443"}, "name": "shop-stage"}, "parameters": null, ` +
	`"path": "/deploy/app.yml", "promotion": null, "ref": "main", "rt_parameters": null, ` +
	`"saas_file_managed_resource_types": ["Deployment", "Service"], "saas_file_parameters": null, "secretParameters": null, ` +
	`"slos": null, "upstream": null, "url": "https://github.com/acme/shop"}`

func target(t *testing.T, fields string) *Target {
	t.Helper()
	return goodFile(t, shop("", stage+", "+fields)).Targets[0]
}

func configText(t *testing.T, target *Target) string {
	t.Helper()
	body, err := target.ConfigJSON()
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

func TestConfigKeyAndBody(t *testing.T) {
	equal(t, configText(t, target(t, "")), plainConfig)
	equal(t, target(t, "").ConfigKey(), base)
	equal(t, target(t, "name: blue").ConfigKey(), base+"/blue")
}

func TestConfigHashIsTheOneThatQontractReconcileStores(t *testing.T) {
	for name, c := range map[string]struct{ file, target, want string }{
		"plain":            {"", "", "8b267ad8f7343e48"},
		"empty lists":      {"secretParameters: []\nmanagedResourceNames: []", "images: [], slos: [], secretParameters: []", "8b267ad8f7343e48"},
		"named":            {"", "name: blue", "9d026a65be8b923d"},
		"parameters":       {"", `parameters: {Z: 1, A: "é<", B: true}`, "0de7b4375ab18743"},
		"whole float":      {"", `parameters: {Z: 1.0, A: "é<", B: yes}`, "0de7b4375ab18743"},
		"empty parameters": {"", "parameters: {}", "6593010f25bf8b6f"},
		"disable false":    {"", "disable: false", "38a3db713fb4947c"},
		"images":           {"", "images: [" + imageWeb + ", " + imageAPI + "]", "fa478c2add81becb"},
		"promotion":        {"", "promotion: {publish: [shop-ok]}", "94ce6e1da00741f4"},
		"secrets":          {password + "\nmanagedResourceNames: [{resource: Service, resourceNames: [api]}]", password, "9f34b610eee9fe3f"},
		"templated":        {"", `parameters: {H: "{{{ resource.namespace.cluster.name }}}.x\n"}`, "80d4a1af658e2bdd"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := load(readTree(t, shop(c.file, stage+", "+c.target))).Files[0].Targets[0].ConfigHash()
			equal(t, err, nil)
			equal(t, got, c.want)
		})
	}
}

func TestConfigKeepsNullsEmptyListsAndFloats(t *testing.T) {
	slo := datafile(sloSchema, "name: s\nnamespaces: [{namespace: {$ref: /stage.yml}}]\nslos: [{name: up, SLOTarget: 99}]")
	fields := ", parameters: {A: null, B: {$ref: x}}, promotion: {soakDays: 0, promotion_data: []}, slos: [{$ref: /slo.yml}], " + upstream
	got := configText(t, goodFile(t, with(shop("", stage+fields), "slo.yml", slo)).Targets[0])
	for _, want := range []string{
		`"{\"A\":null,\"B\":{\"$ref\":\"x\"}}"`, `"promotion_data": [], "publish": null`, `"soakDays": 0`, `"SLOTarget": 99.0`,
		`"upstream": {"instance": {"name": "ci", "serverUrl": "https://ci.example"}, "name": "build"}`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%s is not in %s", want, got)
		}
	}
}

func TestStoredConfigIsComparedByMeaning(t *testing.T) {
	stored := func(oldNew ...string) string { return strings.NewReplacer(oldNew...).Replace(plainConfig) }
	for name, c := range map[string]struct {
		target, stored string
		same           bool
	}{
		"empty parameters":    {"parameters: {}", plainConfig, false},
		"false is not null":   {"disable: false", plainConfig, false},
		"other nulls":         {"", stored(`"slos"`, `"image"`), true},
		"unsorted parameters": {"parameters: {A: 1, B: 2}", stored(`"parameters": null`, `"parameters": "{\"B\": 2, \"A\": 1.0}"`), true},
		"new null parameter":  {"parameters: {A: null}", stored(`"parameters": null`, `"parameters": "{}"`), false},
		"image": {"images: [" + imageAPI + "]",
			stored(`"images": null`, `"image": {"name": "api", "org": {"name": "acme", "instance": {"url": "quay.io"}}}`), true},
		"nulls in lists": {password,
			stored(`"secretParameters": null`, `"secretParameters": [{"name": "PW", "secret": {"path": "shop/db", "field": "pw", "version": 2}}]`), true},
		"not JSON":      {"", "{", false},
		"not an object": {"", "null", false},
	} {
		t.Run(name, func(t *testing.T) {
			same, err := target(t, c.target).SameConfig([]byte(c.stored))
			equal(t, err, nil)
			equal(t, same, c.same)
		})
	}
}

func TestUIDIsTheOneThatQontractReconcileGives(t *testing.T) {
	equal(t, target(t, "").UID(false), "ed3a03656585a8ce2f021b0a30cbb93827b7873e")
	equal(t, target(t, "name: blue").UID(false), "a62dd10f99831b46d193d35cab97b782823f2547")
	equal(t, target(t, "").UID(true), "bc1df387e2e915aa94ed9c1f2d24b84a57cef258")
}

func TestImageCountsAsAListOfOne(t *testing.T) {
	old := target(t, "image: "+imageAPI)
	equal(t, strings.Join(old.Repositories(), " "), "quay.io/acme/api")
	equal(t, configText(t, old), configText(t, target(t, "images: ["+imageAPI+"]")))
}
