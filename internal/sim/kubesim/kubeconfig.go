package kubesim

import (
	"encoding/base64"
	"fmt"
)

// Kubeconfig returns a kubeconfig with a context for each name, whose server is base and that name. The first is
// the current one. Clients send a token only over HTTPS; authority is the server's certificate in PEM, or empty.
func Kubeconfig(base string, authority []byte, names []string) []byte {
	out := fmt.Appendf(nil, "apiVersion: v1\nkind: Config\nusers:\n- {name: %s, user: {token: %s}}\n", User, Token)
	if len(names) == 0 {
		return out
	}
	out = fmt.Appendf(out, "current-context: %q\ncontexts:\n", names[0])
	for _, name := range names {
		out = fmt.Appendf(out, "- {name: %q, context: {cluster: %[1]q, user: %s}}\n", name, User)
	}
	trust := ""
	if len(authority) > 0 {
		trust = ", certificate-authority-data: " + base64.StdEncoding.EncodeToString(authority)
	}
	out = append(out, "clusters:\n"...)
	for _, name := range names {
		out = fmt.Appendf(out, "- {name: %q, cluster: {server: %q%s}}\n", name, base+name, trust)
	}
	return out
}
