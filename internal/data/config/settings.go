package config

// Vault says how to reach Vault and log in to it.
type Vault struct {
	Server string
	// AuthType is token, approle or kubernetes. If it is empty, the other fields decide.
	AuthType string
	Token    string

	RoleID, SecretID string

	KubeRole, KubeMount, KubeTokenPath string

	Namespace string
	// CACert is a file of certificates to trust in place of the system's.
	CACert string
}

// setting is a key of the file, with the variables that override it, strongest first.
type setting struct {
	value      *string
	table, key string
	variables  []string
}

func (f *File) settings() []setting {
	return []setting{
		{&f.GraphQL.Server, "graphql", "server", []string{"GRAPHQL_SERVER"}},
		{&f.GraphQL.Token, "graphql", "token", []string{"GRAPHQL_TOKEN"}},
		{&f.Vault.Server, "vault", "server", []string{"VAULT_SERVER"}},
		{&f.Vault.AuthType, "vault", "authtype", []string{"VAULT_AUTHTYPE"}},
		{&f.Vault.Token, "vault", "token", []string{"VAULT_TOKEN"}},
		{&f.Vault.RoleID, "vault", "role_id", []string{"VAULT_ROLE_ID"}},
		{&f.Vault.SecretID, "vault", "secret_id", []string{"VAULT_SECRET_ID"}},
		{&f.Vault.KubeRole, "vault", "kube_auth_role", []string{"VAULT_KUBE_AUTH_ROLE"}},
		{&f.Vault.KubeMount, "vault", "kube_auth_mount", []string{"VAULT_KUBE_AUTH_MOUNT"}},
		{&f.Vault.KubeTokenPath, "vault", "kube_sa_token_path", []string{"VAULT_KUBE_SA_TOKEN_PATH", "KUBE_SA_TOKEN_PATH"}},
		{&f.Vault.Namespace, "vault", "namespace", []string{"VAULT_NAMESPACE"}},
		{&f.Vault.CACert, "vault", "ca_cert", []string{"VAULT_CACERT"}},
	}
}

// Override lets the environment replace the file's settings, as in go-qontract-reconcile.
func (f *File) Override(getenv func(string) string) {
	for _, s := range f.settings() {
		for _, name := range s.variables {
			if value := getenv(name); value != "" {
				*s.value = value
				break
			}
		}
	}
	// VAULT_ADDR is set in many shells for other work, so it must not redirect the file's credentials.
	if f.Vault.Server == "" {
		f.Vault.Server = getenv("VAULT_ADDR")
	}
}
