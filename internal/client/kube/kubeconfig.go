package kube

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	api "k8s.io/client-go/tools/clientcmd/api/v1"

	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

// Kubeconfig is a parsed kubeconfig. It has client-go's types and not its loader, whose errors quote tokens and keys.
type Kubeconfig struct {
	// source is what errors call it.
	source string
	// dir is where its relative paths start. It is empty for one that is no file, and so may name none.
	dir     string
	current string
	// A name that is defined twice has nil.
	contexts map[string]*api.Context
	clusters map[string]*api.Cluster
	users    map[string]*api.AuthInfo
}

// parseKubeconfig quotes nothing of the text in an error, since any part may be a secret.
func parseKubeconfig(source, dir string, text []byte) (*Kubeconfig, error) {
	root, err := yaml11.Parse(text)
	if syntax, ok := errors.AsType[*yaml11.Error](err); ok && syntax.Line > 0 {
		return nil, fmt.Errorf("%s: line %d is not valid YAML", source, syntax.Line)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", source, err)
	case root == nil:
		return nil, fmt.Errorf("%s is empty", source)
	case root.Kind == yaml11.String:
		return nil, fmt.Errorf("%s is plain text, not YAML; if that is base64, decode it", source)
	case root.Get("contexts").IsNull():
		return nil, fmt.Errorf("%s has no contexts", source)
	}
	var file api.Config
	if err := convert(root.Value(), &file); err != nil {
		return nil, fmt.Errorf("%s: %s", source, mistakeOf(err))
	}

	k := &Kubeconfig{
		source: source, dir: dir, current: strings.TrimSpace(file.CurrentContext),
		contexts: map[string]*api.Context{}, clusters: map[string]*api.Cluster{}, users: map[string]*api.AuthInfo{},
	}
	for _, c := range file.Contexts {
		define(k.contexts, c.Name, &c.Context)
	}
	for _, c := range file.Clusters {
		define(k.clusters, c.Name, &c.Cluster)
	}
	for _, u := range file.AuthInfos {
		define(k.users, u.Name, &u.AuthInfo)
	}
	return k, nil
}

func mistakeOf(err error) string {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		kind, _, _ := strings.Cut(wrong.Value, " ")
		return fmt.Sprintf("%s has a value of the wrong type (%s)", wrong.Field, kind)
	}
	if _, ok := errors.AsType[base64.CorruptInputError](err); ok {
		return "a field whose name ends in -data is not base64"
	}
	return "it has a value that no kubeconfig can have"
}

func define[T any](all map[string]*T, name string, value *T) {
	name = strings.TrimSpace(name)
	if _, taken := all[name]; taken {
		value = nil
	}
	all[name] = value
}

func lookUp[T any](all map[string]*T, kind, name string) (*T, error) {
	value, defined := all[strings.TrimSpace(name)]
	switch {
	case !defined:
		return nil, fmt.Errorf("there is no %s %q%s", kind, name, problem.Hint(name, slices.Sorted(maps.Keys(all))))
	case value == nil:
		return nil, fmt.Errorf("the %s %q is defined twice", kind, name)
	}
	return value, nil
}

// Context is one context of a kubeconfig.
type Context struct {
	Name, Namespace string

	cluster *api.Cluster
	user    *api.AuthInfo
}

// Context returns the context of that name or, given none, the current one.
func (k *Kubeconfig) Context(name string) (Context, error) {
	c, err := k.context(cmp.Or(strings.TrimSpace(name), k.current))
	if err != nil {
		return Context{}, fmt.Errorf("%s: %w", k.source, err)
	}
	return c, nil
}

func (k *Kubeconfig) context(name string) (Context, error) {
	if name == "" {
		return Context{}, fmt.Errorf("there is no current context, so name one%s", problem.Hint("", slices.Sorted(maps.Keys(k.contexts))))
	}
	written, err := lookUp(k.contexts, "context", name)
	if err != nil {
		return Context{}, err
	}
	c := Context{Name: name, Namespace: written.Namespace, user: &api.AuthInfo{}}
	c.cluster, err = lookUp(k.clusters, "cluster", written.Cluster)
	if err == nil && written.AuthInfo != "" {
		c.user, err = lookUp(k.users, "user", written.AuthInfo)
	}
	if err == nil {
		err = k.checkUse(c)
	}
	if err != nil {
		return Context{}, fmt.Errorf("context %q: %w", name, err)
	}
	return c, nil
}

// checkUse refuses what drover cannot do, and what it must not do for whoever can write a secret.
func (k *Kubeconfig) checkUse(c Context) error {
	switch {
	case c.user.AuthProvider != nil:
		return errors.New("auth-provider is not supported; use a token, a client certificate or an exec plugin")
	case k.dir != "":
		return nil
	case c.user.Exec != nil:
		return errors.New("exec is refused: a kubeconfig in a secret may not run a program")
	}
	for _, file := range []struct{ field, path, instead string }{
		{"certificate-authority", c.cluster.CertificateAuthority, "certificate-authority-data"},
		{"client-certificate", c.user.ClientCertificate, "client-certificate-data"},
		{"client-key", c.user.ClientKey, "client-key-data"},
		{"tokenFile", c.user.TokenFile, "token"},
	} {
		if file.path != "" {
			return fmt.Errorf("%s is refused: a kubeconfig in a secret may not read a file; use %s", file.field, file.instead)
		}
	}
	return nil
}
