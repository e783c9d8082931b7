package kube

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	auth "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	api "k8s.io/client-go/tools/clientcmd/api/v1"

	"drover/internal/client/outbound"
)

const (
	maxPluginOutput = 1 << 20
	// keepFailure spares the other contexts of a plugin that hangs from each waiting for it in turn.
	keepFailure = 30 * time.Second
	// renewEarly keeps a credential from expiring on its way.
	renewEarly = 10 * time.Second
	// pluginExtension is the cluster's extension that a plugin is given.
	pluginExtension = "client.authentication.k8s.io/exec"
)

// pluginVersions have the same fields.
var pluginVersions = []string{"client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"}

// plugin runs a credential plugin for all contexts that call it alike.
// client-go's own runner cannot be stopped, and lets the plugin read and write the terminal.
type plugin struct {
	pool *Pool
	// name is the command without its arguments, which may be secrets.
	name, path, installHint string
	args, env               []string
	// running is full while the plugin runs.
	running chan struct{}
	last    atomic.Pointer[pluginAnswer]
}

type pluginAnswer struct {
	credential
	err error
	// until is zero for a credential that lasts until a server refuses it.
	until time.Time
}

func (p *Pool) pluginOf(k *Kubeconfig, c Context, r route) (*plugin, error) {
	config := c.user.Exec
	name, _, _ := strings.Cut(config.Command, " -")
	switch {
	case name == "":
		return nil, errors.New("exec has no command")
	case !slices.Contains(pluginVersions, config.APIVersion):
		return nil, fmt.Errorf("the credential plugin %s needs the apiVersion %s", name, strings.Join(pluginVersions, " or "))
	case config.InteractiveMode == api.AlwaysExecInteractiveMode:
		return nil, fmt.Errorf("the credential plugin %s needs a terminal (interactiveMode: Always), and drover never prompts", name)
	}
	request, err := json.Marshal(pluginRequest(c, r))
	if err != nil {
		return nil, err
	}
	var env []string
	for _, v := range config.Env {
		env = append(env, v.Name+"="+v.Value)
	}
	env = append(env, "KUBERNETES_EXEC_INFO="+string(request))
	path := config.Command
	if strings.ContainsRune(path, filepath.Separator) {
		path = k.resolve(path)
	}
	key := digestOf(path, fmt.Sprintf("%q %q", config.Args, env))
	return p.plugins.get(key, p.Now(), func() *plugin {
		return &plugin{pool: p, name: name, path: path, installHint: config.InstallHint, args: config.Args, env: env, running: make(chan struct{}, 1)}
	}), nil
}

func pluginRequest(c Context, r route) (request auth.ExecCredential) {
	request.APIVersion, request.Kind = c.user.Exec.APIVersion, "ExecCredential"
	if !c.user.Exec.ProvideClusterInfo {
		return request
	}
	request.Spec.Cluster = &auth.Cluster{
		Server: c.cluster.Server, TLSServerName: r.serverName, InsecureSkipTLSVerify: r.insecure,
		CertificateAuthorityData: []byte(r.authority), ProxyURL: c.cluster.ProxyURL,
	}
	for _, extension := range c.cluster.Extensions {
		if extension.Name == pluginExtension {
			request.Spec.Cluster.Config = extension.Extension
		}
	}
	return request
}

// credential returns the last answer while it lasts, and otherwise runs the plugin.
func (p *plugin) credential(ctx context.Context) (credential, error) {
	select {
	case p.running <- struct{}{}:
		defer func() { <-p.running }()
	case <-ctx.Done():
		return credential{}, p.interrupted(ctx)
	}
	if last := p.last.Load(); last != nil && (last.until.IsZero() || p.pool.Now().Before(last.until)) {
		return last.credential, last.err
	}
	answer, err := p.run(ctx)
	switch {
	case err != nil && ctx.Err() != nil:
		return credential{}, p.interrupted(ctx)
	case err != nil:
		answer = pluginAnswer{err: fmt.Errorf("the credential plugin %s %w", p.name, err), until: p.pool.Now().Add(keepFailure)}
	}
	p.last.Store(&answer)
	return answer.credential, answer.err
}

func (p *plugin) interrupted(ctx context.Context) error {
	return fmt.Errorf("the credential plugin %s had not answered: %w", p.name, ctx.Err())
}

// refused has the next request run the plugin again.
func (p *plugin) refused(c credential) {
	if last := p.last.Load(); last != nil && last.credential == c {
		p.last.CompareAndSwap(last, nil)
	}
}

// run shows nothing that the plugin prints, on either stream: there is no telling which part is a secret.
func (p *plugin) run(ctx context.Context) (pluginAnswer, error) {
	const advice = "run kubectl with this context to see why"
	ctx, cancel := context.WithTimeout(ctx, p.pool.PluginTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, p.path, p.args...)
	output := &pluginOutput{}
	cmd.Env, cmd.Stdout, cmd.WaitDelay = append(os.Environ(), p.env...), output, time.Second
	switch err := runAlone(cmd); {
	case output.tooLarge:
		return pluginAnswer{}, fmt.Errorf("printed more than %d MiB", maxPluginOutput>>20)
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return readPluginAnswer(output.text.Bytes())
	case errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist):
		return pluginAnswer{}, errors.New(strings.TrimSuffix("is not installed: "+outbound.Quote(p.installHint), ": "))
	case ctx.Err() != nil:
		return pluginAnswer{}, fmt.Errorf("gave no answer in %s, and was ended; it may be waiting for a login, so %s", p.pool.PluginTimeout, advice)
	default:
		return pluginAnswer{}, fmt.Errorf("failed (%w); %s", cmp.Or(errors.Unwrap(err), err), advice)
	}
}

func readPluginAnswer(output []byte) (answer pluginAnswer, err error) {
	var reply auth.ExecCredential
	if json.Unmarshal(output, &reply) != nil || reply.Status == nil {
		return answer, errors.New("printed something other than an ExecCredential in JSON")
	}
	status := reply.Status
	answer.credential = credential{strings.TrimSpace(status.Token), status.ClientCertificateData, status.ClientKeyData}
	if answer.credential == (credential{}) {
		return answer, errors.New("gave neither a token nor a client certificate")
	}
	if !status.ExpirationTimestamp.IsZero() {
		answer.until = status.ExpirationTimestamp.Add(-renewEarly)
	}
	return answer, nil
}

type pluginOutput struct {
	text     bytes.Buffer
	tooLarge bool
}

func (o *pluginOutput) Write(p []byte) (int, error) {
	if o.text.Len()+len(p) > maxPluginOutput {
		o.tooLarge = true
		return 0, bytes.ErrTooLarge
	}
	return o.text.Write(p)
}
