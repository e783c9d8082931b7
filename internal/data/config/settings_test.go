package config

import "testing"

func TestVariablesOverrideTheFileExceptVaultAddr(t *testing.T) {
	env := map[string]string{"VAULT_ADDR": "other", "VAULT_ROLE_ID": "new", "KUBE_SA_TOKEN_PATH": "token"}
	f := File{Vault: Vault{Server: "own", RoleID: "old", SecretID: "kept"}}
	f.Override(func(name string) string { return env[name] })
	if want := (Vault{Server: "own", RoleID: "new", SecretID: "kept", KubeTokenPath: "token"}); f.Vault != want {
		t.Errorf("got %+v, want %+v", f.Vault, want)
	}
}
