package chart_test

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/app/cli"
	"drover/internal/app/identity"
	"drover/internal/sim/kubetest"
)

const fleetValues = `
kubeconfigSecrets: [stores, eu.stores]
users: [{group: sre-leads, roles: [approver]}]
fleet:
  name: edge
  blockedVersions: ['-rc\.']
  clusters:
  - {name: own, openshift: {inCluster: true}, upgradePolicy: &policy {workloads: [web], schedule: 0 2 * * *, conditions: {soakDays: 0}}}
  - {name: store-17, openshift: {kubeconfig: /etc/kubeconfigs/eu.stores/config}, upgradePolicy: *policy}
`

func fleetIsMounted(t *testing.T, server *kubetest.Server) {
	type pod struct {
		AutomountServiceAccountToken bool
		Containers                   []struct {
			Args         []string
			VolumeMounts []struct{ Name, MountPath string }
		}
		Volumes []struct {
			Name      string
			Secret    struct{ SecretName string }
			ConfigMap struct{ Name string }
		}
	}
	podOf := func(namespace string) pod {
		var deployment struct {
			Spec struct{ Template struct{ Spec pod } }
		}
		server.Must(t, http.MethodGet, "/apis/apps/v1/namespaces/"+namespace+"/deployments/drover-0", "", &deployment)
		return deployment.Spec.Template.Spec
	}
	p := podOf("fleet")
	if !p.AutomountServiceAccountToken || podOf("plain").AutomountServiceAccountToken {
		t.Error("the token must be mounted for inCluster, and not by default")
	}
	sources, mounted := map[string]string{}, map[string]string{}
	for _, volume := range p.Volumes {
		sources[volume.Name] = volume.Secret.SecretName + volume.ConfigMap.Name
	}
	for _, mount := range p.Containers[0].VolumeMounts {
		mounted[mount.MountPath] = sources[mount.Name]
	}
	for path, want := range map[string]string{"/etc/kubeconfigs/stores": "stores", "/etc/kubeconfigs/eu.stores": "eu.stores", "/etc/fleet": "drover-fleet", "/etc/users": "drover-users"} {
		if mounted[path] != want {
			t.Errorf("%s holds %q, want %q", path, mounted[path], want)
		}
	}
	if args := p.Containers[0].Args; !slices.Contains(args, "--data=/etc/fleet") || !slices.Contains(args, "--users=/etc/users/users.yml") {
		t.Errorf("the arguments are %v", args)
	}

	var files struct{ Data map[string]string }
	server.Must(t, http.MethodGet, "/api/v1/namespaces/fleet/configmaps/drover-users", "", &files)
	if users, problems := identity.ParseUsers("users.yml", []byte(files.Data["users.yml"])); len(users) != 1 || len(problems) > 0 {
		t.Errorf("the users file has %d users, and %v", len(users), problems)
	}
	server.Must(t, http.MethodGet, "/api/v1/namespaces/fleet/configmaps/drover-fleet", "", &files)
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "fleet.yml"), []byte(files.Data["fleet.yml"]), 0o600); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	env := cli.Env{Stdin: strings.NewReader(""), Stdout: &out, Stderr: &out, Getenv: func(string) string { return "" }, Now: time.Now}
	if code := cli.Main(t.Context(), []string{"validate", "--data", dir}, env); code != 0 || !strings.Contains(out.String(), "cluster store-17") {
		t.Errorf("want only the warning that the kubeconfig is not here; exit code %d: %s", code, &out)
	}
}
