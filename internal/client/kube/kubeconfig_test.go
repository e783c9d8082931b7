package kube_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"drover/internal/client/kube"
)

func TestEachWayToLogIn(t *testing.T) {
	server, dir := goodMirror(t), t.TempDir()
	certificate, key := certify(t, "sre", time.Hour)
	for name, text := range map[string]string{"ca.crt": server.authority, "sre.crt": certificate, "sre.key": key, "token": "\uFEFFfiled\r\n"} {
		write(t, dir, name, text)
	}
	plain := httptest.NewServer(http.StripPrefix("/clusters/a/api/v1/", http.HandlerFunc(reflectCaller)))
	defer plain.Close()
	for name, c := range map[string]struct{ cluster, user, want string }{
		"token":             {server.cluster(), "token: abc", "Bearer abc"},
		"token file":        {server.cluster(), "tokenFile: token, token: older", "Bearer filed"},
		"certificate":       {server.cluster(), "client-certificate-data: " + data(certificate) + ", client-key-data: " + data(key), "CN=sre"},
		"files":             {"certificate-authority: ca.crt, server: " + server.URL, "client-certificate: sre.crt, client-key: ./sre.key", "CN=sre"},
		"password":          {server.cluster(), "username: a, password: b", "Basic " + data("a:b")},
		"impersonation":     {server.cluster(), "token: abc, as: reader", "Bearer abc as reader"},
		"unverified":        {"insecure-skip-tls-verify: true, server: " + server.URL, "token: abc", "Bearer abc"},
		"no scheme":         {strings.Replace(server.cluster(), "https://", "", 1), "token: abc", "Bearer abc"},
		"loopback and path": {"server: " + plain.URL + "/clusters/a/", "token: abc", "Bearer abc"},
	} {
		t.Run(name, func(t *testing.T) {
			wantCaller(t, newPool(), write(t, dir, "config", kubeconfig(c.cluster, c.user)), c.want)
		})
	}
}

func TestAKubeconfigAsPeopleSaveAndNameIt(t *testing.T) {
	home := t.TempDir()
	clean := kubeconfig(goodMirror(t).cluster(), "token: abc")
	wide := "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"
	for _, text := range []string{clean, "\uFEFF" + strings.ReplaceAll(clean, "\n", " \r\n"), wide} {
		write(t, home, "config", text)
		wantCaller(t, kube.NewPool("test", func(name string) string { return map[string]string{"HOME": home}[name] }), "~/config", "Bearer abc")
	}
	t.Chdir(home)
	wantCaller(t, newPool(), "config", "Bearer abc")
	_, err := whoAmI(t, newPool(), "~/config")
	wantError(t, err, "HOME is not set")
}

func TestAProxyCarriesTheConnection(t *testing.T) {
	server := goodMirror(t)
	var tunnels atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		tunnels.Add(1)
		far, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			return
		}
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near) }()
		_, _ = io.Copy(near, far)
	}))
	defer proxy.Close()
	wantCaller(t, newPool(), write(t, t.TempDir(), "config", kubeconfig(server.cluster()+", proxy-url: "+proxy.URL, "token: abc")), "Bearer abc")
	if tunnels.Load() != 1 {
		t.Errorf("%d tunnels", tunnels.Load())
	}
}

func TestPassesShareAReadingAndAConnectionAndSeeChanges(t *testing.T) {
	server, dir, pool := goodMirror(t), t.TempDir(), newPool()
	path := write(t, dir, "config", kubeconfig(server.cluster(), "tokenFile: token"))
	first, err := pool.ReadKubeconfig(path)
	must(t, err)
	for _, token := range []string{"one", "two"} {
		write(t, dir, "token", token)
		wantCaller(t, pool, path, "Bearer "+token)
	}
	if again, _ := pool.ReadKubeconfig(path); again != first {
		t.Error("an unchanged file was parsed again")
	}
	write(t, dir, "config", kubeconfig(server.cluster(), "token: three"))
	wantCaller(t, pool, path, "Bearer three")
	if n := server.connections.Load(); n != 1 {
		t.Errorf("%d connections", n)
	}

	for _, name := range []string{"old", "renewed"} {
		certificate, key := certify(t, name, time.Hour)
		write(t, dir, "crt", certificate)
		write(t, dir, "key", key)
		write(t, dir, "config", kubeconfig(server.cluster(), "client-certificate: crt, client-key: key"))
		wantCaller(t, pool, path, "CN="+name)
	}
	must(t, os.Remove(path))
	_, err = whoAmI(t, pool, path)
	wantError(t, err, "no such file")
}

// No case gets as far as a request.
func TestAMistakeInAKubeconfigIsNamedWithoutItsSecrets(t *testing.T) {
	const server, token = "server: 'https://127.0.0.1:1'", "token: " + secret
	good, dir := kubeconfig(server, token), t.TempDir()
	expired, key := certify(t, "sre", -time.Hour)
	write(t, dir, "empty", "\n")
	for want, text := range map[string]string{
		"is empty":                          "# nothing\n",
		"has no contexts":                   "name: edge\n",
		"if that is base64":                 data(good),
		"line 6 is not valid YAML":          kubeconfig(server, "token: *"+secret),
		"user.token has a value of the":     kubeconfig(server, "token: ["+secret+"]"),
		"-data is not base64":               kubeconfig(server, "client-key-data: "+secret+"!"),
		`the user "u" is defined twice`:     strings.Replace(good, "users: [", "users: [{name: u, user: {"+token+"}}, ", 1),
		`(did you mean "store-17"?)`:        strings.Replace(good, "context: store-17", "context: stroe-17", 1),
		"no current context, so name one":   strings.Replace(good, "current-context: store-17", "", 1),
		`there is no user "v"`:              strings.Replace(good, "user: u", "user: v", 1),
		"server must be an https URL":       kubeconfig("server: 'https://me:"+secret+"@127.0.0.1:1'", token),
		"plain http is for loopback":        kubeconfig("server: 'http://api.example.invalid'", token),
		"plain http through a proxy":        kubeconfig("server: 'http://127.0.0.1:1', proxy-url: 'http://me:"+secret+"@proxy.invalid'", token),
		"proxy-url must be":                 kubeconfig(server+", proxy-url: '"+secret+"'", token),
		"holds no PEM certificate":          kubeconfig(server+", certificate-authority-data: "+data(secret), token),
		"and insecure-skip-tls-verify":      kubeconfig(server+", insecure-skip-tls-verify: true, certificate-authority-data: "+data(expired), token),
		"client-key names: no such file":    kubeconfig(server, "client-key: "+secret),
		"tokenFile names is empty":          kubeconfig(server, "tokenFile: empty"),
		"a folder, a pipe or a device":      kubeconfig(server, "tokenFile: ."),
		"the token holds a line break":      kubeconfig(server, `token: "a\n`+secret+`"`),
		"not a matching pair":               kubeconfig(server, "client-certificate-data: "+data(expired)+", client-key-data: "+data(secret)),
		"the client certificate expired at": kubeconfig(server, "client-certificate-data: "+data(expired)+", client-key-data: "+data(key)),
		"auth-provider is not supported":    kubeconfig(server, "auth-provider: {name: oidc, config: {id-token: "+secret+"}}"),
		"needs the apiVersion":              kubeconfig(server, "exec: {command: login}"),
		"drover never prompts":              kubeconfig(server, "exec: {command: login, interactiveMode: Always, apiVersion: client.authentication.k8s.io/v1}"),
		"larger than 16 MiB":                good + strings.Repeat("#", 16<<20),
	} {
		_, err := open(newPool(), write(t, dir, "config", text), "")
		wantError(t, err, want)
		wantError(t, err, "kubeconfig "+filepath.Join(dir, "config"))
	}
}

func TestAFailedRequestNamesTheClusterAndTheCauseAndIsNotRepeated(t *testing.T) {
	good, expired, strict := goodMirror(t), startMirror(t, -time.Hour, tls.NoClientCert), startMirror(t, time.Hour, tls.RequireAnyClientCert)
	gone := goodMirror(t)
	gone.Close()
	for want, cluster := range map[string]string{
		"it cannot be reached: dial tcp":              gone.cluster(),
		"certificate has expired":                     expired.cluster(),
		"the server's certificate is not trusted":     "server: " + good.URL,
		"wanted to match other.invalid":               good.cluster() + ", tls-server-name: other.invalid",
		"the TLS handshake or the client certificate": strict.cluster(),
		"does not accept the credentials":             good.cluster(),
	} {
		_, err := whoAmI(t, newPool(), write(t, t.TempDir(), "config", kubeconfig(cluster, "token: stale-"+secret)))
		wantError(t, err, want)
		wantError(t, err, "on cluster shop")
		if strings.Contains(fmt.Sprint(err), "tried") {
			t.Error(err)
		}
	}
}

func TestAServerThatHangsIsLeftAtTheDeadline(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	// Close waits for the handler, and so for the client to drop its connection.
	defer server.Close()
	client, err := open(newPool(), write(t, t.TempDir(), "config", kubeconfig("server: "+server.URL, "")), "")
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	wantError(t, client.Get(ctx, namespaces, "x", new(any)), "on cluster shop: it did not answer in time")
}

func TestAFailedPatchSaysWhetherItMayHaveLanded(t *testing.T) {
	var patches atomic.Int32
	lossy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		patches.Add(1)
		panic(http.ErrAbortHandler)
	}))
	defer lossy.Close()
	gone := goodMirror(t)
	gone.Close()
	for text, unknown := range map[string]bool{
		kubeconfig("server: "+lossy.URL, ""): true,
		kubeconfig(gone.cluster(), ""):       false,
		kubeconfig("server: "+lossy.URL, "exec: {command: ./missing, apiVersion: client.authentication.k8s.io/v1}"): false,
	} {
		client, err := open(newPool(), write(t, t.TempDir(), "config", text), "")
		must(t, err)
		err = client.Patch(t.Context(), namespaces, "x", struct{}{}, kube.PatchOptions{}, nil)
		if err == nil || errors.Is(err, kube.ErrUnknownOutcome) != unknown {
			t.Errorf("want an unknown outcome to be %v: %v", unknown, err)
		}
	}
	if patches.Load() != 1 {
		t.Errorf("%d patches were sent", patches.Load())
	}
}

func TestAnAnswerThatIsNoListIsNotAnEmptyOne(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"login": "required"}`) }))
	defer server.Close()
	client, err := open(newPool(), write(t, t.TempDir(), "config", kubeconfig("server: "+server.URL, "")), "")
	must(t, err)
	wantError(t, client.List(t.Context(), namespaces, "", new([]any)), "not a list")
}

// BenchmarkThousandContexts makes a client for each context of a file in which each has a CA, a certificate and a key of its own.
func BenchmarkThousandContexts(b *testing.B) {
	var contexts, clusters, users strings.Builder
	for i := range 1000 {
		certificate, key := certify(b, fmt.Sprint(i), time.Hour)
		fmt.Fprintf(&contexts, "- {name: c%d, context: {cluster: c%[1]d, user: c%[1]d}}\n", i)
		fmt.Fprintf(&clusters, "- {name: c%d, cluster: {server: 'https://127.0.0.1:1', certificate-authority-data: %s}}\n", i, data(certificate))
		fmt.Fprintf(&users, "- {name: c%d, user: {client-certificate-data: %s, client-key-data: %s}}\n", i, data(certificate), data(key))
	}
	path := write(b, b.TempDir(), "config", "contexts:\n"+contexts.String()+"clusters:\n"+clusters.String()+"users:\n"+users.String())
	pass := func(b *testing.B, pool *kube.Pool) {
		for i := range 1000 {
			_, err := open(pool, path, fmt.Sprint("c", i))
			must(b, err)
		}
	}
	b.Run("first pass", func(b *testing.B) {
		for b.Loop() {
			pass(b, newPool())
		}
	})
	b.Run("later pass", func(b *testing.B) {
		pool := newPool()
		pass(b, pool)
		for b.Loop() {
			pass(b, pool)
		}
	})
}
