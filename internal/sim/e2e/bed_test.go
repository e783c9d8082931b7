package e2e_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// bed is a management cluster from scripts/cluster-api.sh.
type bed struct {
	t *testing.T
	// top is the project's, and kubeconfig an administrator's.
	top, kubeconfig string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func startBed(t *testing.T) *bed {
	t.Helper()
	if os.Getenv("DROVER_E2E") == "" {
		t.Skip("make e2e runs this")
	}
	top, err := filepath.Abs("../../..")
	must(t, err)
	b := &bed{t: t, top: top}
	b.kubeconfig = b.script("up")
	t.Cleanup(func() { b.script("down") })
	return b
}

func (b *bed) dir() string { return filepath.Join(b.top, ".tools", "cluster-api") }

func (b *bed) script(verb string, args ...string) string {
	b.t.Helper()
	return output(b.t, exec.Command(filepath.Join(b.top, "scripts", "cluster-api.sh"), append([]string{verb, b.dir()}, args...)...))
}

func (b *bed) kubectl(args ...string) string {
	b.t.Helper()
	return output(b.t, exec.Command(filepath.Join(b.dir(), "bin", "kubectl"), append([]string{"--kubeconfig", b.kubeconfig}, args...)...))
}

// addCluster creates one with a control-plane machine and a worker, and its name as the label env.
func (b *bed) addCluster(name, version string) {
	b.t.Helper()
	b.script("cluster", name, version)
	b.kubectl("label", "cluster", name, "env="+name)
}

// droversKubeconfig logs in as the service account of the shipped RBAC.
func (b *bed) droversKubeconfig() string {
	b.t.Helper()
	b.kubectl("create", "-f", filepath.Join(b.top, "deploy", "rbac", "cluster-api.yml"))
	admin, err := os.ReadFile(b.kubeconfig)
	must(b.t, err)
	adminToken := b.kubectl("config", "view", "--raw", "-o", "jsonpath={.users[0].user.token}")
	return strings.Replace(string(admin), adminToken, b.kubectl("-n", "drover", "create", "token", "drover"), 1)
}

func (b *bed) target(cluster string) string {
	b.t.Helper()
	return b.kubectl("get", "cluster", cluster, "-o", "jsonpath={.spec.topology.version}")
}

// machines returns the version of each of a cluster's Machines, which drover does not go by.
func (b *bed) machines(cluster string) []string {
	b.t.Helper()
	return strings.Fields(b.kubectl("get", "machines", "-l", "cluster.x-k8s.io/cluster-name="+cluster, "-o", "jsonpath={.items[*].spec.version}"))
}
