package kube

import (
	"strings"
	"testing"
)

func FuzzKubeconfigNeverQuotesItsToken(f *testing.F) {
	const token = "s3cr3t-t0ken"
	f.Add("clusters: [{name: c, cluster: {server: 'https://a.test'}}]\ncontexts: [{name: x, context: {cluster: c, user: u}}]\ncurrent-context: x\n", "\n    exec: {command: c}\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		k, err := parseKubeconfig("kubeconfig", "", []byte(before+"\nusers:\n- name: u\n  user:\n    token: "+token+"\n"+after))
		if err == nil {
			_, err = k.Context("")
		}
		if err != nil && strings.Contains(err.Error(), token) && !strings.Contains(before+after, token) {
			t.Errorf("the token is in %q", err)
		}
	})
}
