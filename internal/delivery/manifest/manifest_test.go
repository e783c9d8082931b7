package manifest_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"drover/internal/delivery/manifest"
	"drover/internal/lib/yaml11"
)

func object(t *testing.T, text string) manifest.Object {
	t.Helper()
	root, err := yaml11.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return root.Value().(map[string]any)
}

func TestSumIsTheOneThatQontractReconcileStores(t *testing.T) {
	const secret = "828fa23bffd2490a1666139c010e0422aca2e4d76c6aa139fbb6b28069ce4a50"
	for text, want := range map[string]string{
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: cfg, namespace: x}, data: {k: "é<1>"}}`: "c79062414128a9fef637a0c347361da377f1a8019337b70c9488c7c5410d8b6f",
		`{apiVersion: v1, kind: Secret, metadata: {name: s}, type: Opaque, stringData: {k: v}}`:     secret,
		`{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {k: dg==}}`:                      secret,
	} {
		if got, err := object(t, text).Sum(); got != want {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
	}
}

func TestSumLeavesOutWhatServersAdd(t *testing.T) {
	for _, c := range [][3]string{
		{"Service", `spec: {type: ClusterIP}`, `spec: {type: ClusterIP, clusterIP: 10.0.0.1, sessionAffinity: None}, status: {}`},
		{"Route", `spec: {}`, `spec: {wildcardPolicy: None, subdomain: ""}`},
		{"ServiceAccount", `metadata: {}`, `secrets: [a], imagePullSecrets: [{name: a-dockercfg-x}], metadata: {uid: u, annotations: {qontract.update: now}}`},
		{"Role", `rules: [{verbs: [get, list]}]`, `rules: [{verbs: [list, get], attributeRestrictions: null}]`},
		{"RoleBinding", `roleRef: {name: r}, subjects: [{name: s}]`, `roleRef: {name: r, kind: Role, apiGroup: rbac}, subjects: [{name: s, namespace: x, apiGroup: ""}]`},
	} {
		sum := func(fields string) string {
			got, _ := object(t, fmt.Sprintf("{apiVersion: rbac/v1, kind: %s, %s}", c[0], fields)).Sum()
			return got
		}
		if sum(c[1]) != sum(c[2]) || sum(c[1]) == sum(c[1]+", more: 1") {
			t.Errorf("%s: the sums of %s and %s differ, or a further field does not count", c[0], c[1], c[2])
		}
	}
}

func TestCovered(t *testing.T) {
	for _, c := range []struct {
		wanted, live string
		covered      bool
	}{
		{`{a: 1}`, `{a: 1, b: 2}`, true},
		{`{a: 1}`, `{a: 2}`, false},
		{`{limits: {cpu: 0.5}}`, `{limits: {cpu: 500m}}`, true},
		{`{data: {cpu: "0.5"}}`, `{data: {cpu: 500m}}`, false},
		{`{env: [{name: A, value: ""}]}`, `{env: [{name: INJECTED}, {name: A}]}`, true},
		{`{args: [a]}`, `{args: [a, b]}`, false},
		{`{data: {k: ""}}`, `{data: {}}`, false},
		{`{kind: RoleBinding, roleRef: {kind: Role, name: r}}`, `{kind: RoleBinding, roleRef: {kind: ClusterRole, name: r}}`, false},
		{`{kind: Service, spec: {clusterIP: None}}`, `{kind: Service, spec: {type: ClusterIP, clusterIP: None}}`, true},
		{`{kind: Service, spec: {clusterIP: ""}}`, `{kind: Service, spec: {type: ClusterIP, clusterIP: 10.0.0.1}}`, true},
		{`{kind: Service, spec: {type: ClusterIP, clusterIP: None}}`, `{kind: Service, spec: {type: ClusterIP, clusterIP: 10.0.0.1}}`, false},
		{`{kind: Service, spec: {sessionAffinity: None}}`, `{kind: Service, spec: {sessionAffinity: ClientIP}}`, false},
		{`{kind: RoleBinding, subjects: [{name: s, namespace: a}]}`, `{kind: RoleBinding, subjects: [{name: s, namespace: b}]}`, false},
	} {
		if got := object(t, c.wanted).Covered(object(t, c.live)); got != c.covered {
			t.Errorf("%s by %s: got %t", c.wanted, c.live, got)
		}
	}
}

func TestProgressTellsReadyFromWaitingAndFailed(t *testing.T) {
	const deployment = "apiVersion: apps/v1, kind: Deployment, metadata: {generation: 2}, spec: {replicas: 2}, status: "
	for fields, want := range map[string]string{
		deployment + `{observedGeneration: 2, replicas: 2, readyReplicas: 2, updatedReplicas: 2}`:                      "ready",
		deployment + `{observedGeneration: 1, replicas: 2, readyReplicas: 2, updatedReplicas: 2}`:                      "waits",
		deployment + `{observedGeneration: 2, replicas: 3, readyReplicas: 2, updatedReplicas: 2}`:                      "waits",
		deployment + `{observedGeneration: 2, conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]}`:    "fails",
		deployment + `{observedGeneration: 1, conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]}`:    "waits",
		`apiVersion: apps/v1, kind: StatefulSet, spec: {replicas: 0}`:                                                  "ready",
		`apiVersion: example.com/v1, kind: Deployment, spec: {replicas: 2}`:                                            "ready",
		`apiVersion: batch/v1, kind: Job, status: {succeeded: 1}`:                                                      "ready",
		`apiVersion: batch/v1, kind: Job`:                                                                              "waits",
		`apiVersion: batch/v1, kind: Job, status: {conditions: [{type: Failed, status: "True"}]}`:                      "fails",
		`apiVersion: operators.coreos.com/v1alpha1, kind: Subscription, status: {state: UpgradePending}`:               "waits",
		`apiVersion: cloud.redhat.com/v1, kind: ClowdApp, status: {deployments: {managedDeployments: 1}}`:              "waits",
		`apiVersion: cloud.redhat.com/v1, kind: ClowdJobInvocation, status: {completed: true, jobMap: {test: Failed}}`: "fails",
	} {
		got := "ready"
		if waiting, err := object(t, "{"+fields+"}").Progress(); err != nil {
			got = "fails"
		} else if waiting != "" {
			got = "waits"
		}
		if got != want {
			t.Errorf("%s: it %s, want %s", fields, got, want)
		}
	}
}

func TestImagesAreFoundOutsideThePodTemplateToo(t *testing.T) {
	for text, want := range map[string]string{
		`spec: {jobTemplate: {spec: {template: {spec: {containers: [{image: a}], initContainers: [{image: b}]}}}}}`: "[a] [b]",
		`spec: {containers: [{image: a}]}`: "[] [a]",
		`spec: {image: a, deployments: [{podSpec: {image: b}}], template: {spec: {initContainers: [{image: c}]}}}`: "[c a b] []",
	} {
		if got := fmt.Sprint(object(t, text).Images()); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestDiffShowsChangesAndNoSecret(t *testing.T) {
	var mask manifest.Mask
	mask.Add("new-password")
	for _, c := range []struct {
		last, wanted string
		lines        []string
	}{
		{`{kind: Secret, data: {a: b2xkLXBhc3N3b3Jk, same: eA==}}`, `{kind: Secret, stringData: {a: other-password, same: x}}`, []string{"-  a: (hidden, old value)", "+  a: (hidden)", "   same: (hidden)"}},
		{`{env: [{name: URL, value: "db://old-password"}], gone: 1}`, `{env: [{name: URL, value: "db://new-password"}]}`, []string{"+  value: db://(hidden)", "-gone: (hidden, old value)"}},
	} {
		live := object(t, c.last)
		last, _ := json.Marshal(live)
		live.Set(string(last), "metadata", "annotations", manifest.LastAppliedKey)
		live["defaulted"] = "by the server"
		diff := manifest.Diff(live, object(t, c.wanted), &mask)
		for _, line := range c.lines {
			if !slices.Contains(strings.Split(diff, "\n"), line) {
				t.Errorf("no %q in:\n%s", line, diff)
			}
		}
		if strings.Contains(diff, "password") || strings.Contains(diff, "b2xk") || strings.Contains(diff, "defaulted") {
			t.Errorf("too much in:\n%s", diff)
		}
	}
}

func TestMaskSeesThroughEncodings(t *testing.T) {
	const password = "p@ss word/??>>1"
	var mask manifest.Mask
	mask.Add(password)
	mask.Add("-----BEGIN-----\na-line-of-the-key\n-----END-----")
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	long := encode(strings.Repeat("x", 50) + password)
	for _, form := range []string{
		encode("a:" + password), encode("ab:" + password + "!"), encode("abc:" + password), base64.RawURLEncoding.EncodeToString([]byte("a:" + password)),
		"token-" + encode("a:"+password), encode(`{"auth": "` + encode("user:"+password) + `"}`), long[:76] + "\n  " + long[76:],
		url.QueryEscape(password), hex.EncodeToString([]byte(password)), "a-line-of-the-key",
	} {
		if got := mask.Text("Basic " + form + " end"); got != "Basic (hidden) end" {
			t.Errorf("%s is shown as %s", form, got)
		}
	}
	if plain := "Basic " + encode("nothing secret"); mask.Text(plain) != plain {
		t.Errorf("%s is hidden", plain)
	}
}
