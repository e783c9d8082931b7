package kube

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"

	api "k8s.io/client-go/tools/clientcmd/api/v1"

	"drover/internal/lib/yaml11"
)

// parsed is the latest reading of one kubeconfig, with the file or the text that it was made from.
type parsed struct {
	sync.Mutex
	file   fs.FileInfo
	text   string
	config *Kubeconfig
	err    error
}

func (p *Pool) parsedOf(key string) *parsed {
	return p.kubeconfigs.get(key, p.Now(), func() *parsed { return &parsed{} })
}

// ReadKubeconfig reads a file, whose path may start with ~. It parses it again only when it has changed.
func (p *Pool) ReadKubeconfig(path string) (*Kubeconfig, error) {
	source := "kubeconfig " + path
	full, err := p.fullPath(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	last := p.parsedOf(source)
	last.Lock()
	defer last.Unlock()
	file, err := os.Stat(full)
	if err == nil && os.SameFile(file, last.file) && file.Size() == last.file.Size() && file.ModTime().Equal(last.file.ModTime()) {
		return last.config, last.err
	}
	text, err := readFile(full)
	if errors.Is(err, fs.ErrNotExist) && full != path {
		return nil, fmt.Errorf("%s: there is no file %s", source, full)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	last.file = file
	last.config, last.err = parseKubeconfig(source, filepath.Dir(full), text)
	return last.config, last.err
}

func (p *Pool) fullPath(path string) (string, error) {
	if path != "~" && !strings.HasPrefix(path, "~/") {
		return filepath.Abs(path)
	}
	home := p.getenv("HOME")
	if home == "" {
		return "", errors.New("~ means nothing, since HOME is not set")
	}
	return filepath.Join(home, path[1:]), nil
}

// SecretKubeconfig reads the text of a secret, which errors call source. Its contexts may neither run a program nor read a file.
func (p *Pool) SecretKubeconfig(source, text string) (*Kubeconfig, error) {
	last := p.parsedOf(source)
	last.Lock()
	defer last.Unlock()
	if last.config == nil && last.err == nil || last.text != text {
		last.text = text
		last.config, last.err = parseKubeconfig(source, "", []byte(text))
	}
	return last.config, last.err
}

// OwnKubeconfig returns one whose current context is the pod's service account on its own cluster.
func (p *Pool) OwnKubeconfig() (*Kubeconfig, error) {
	const name = "inCluster"
	host, port := p.getenv("KUBERNETES_SERVICE_HOST"), p.getenv("KUBERNETES_SERVICE_PORT")
	if host == "" || port == "" {
		return nil, errors.New("inCluster works only in a pod, where KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT are set")
	}
	if _, err := os.Stat(filepath.Join(p.ServiceAccountDir, "token")); errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("inCluster needs the service account's token, which is not mounted; in the Helm chart, set serviceAccount.mountToken")
	}
	return &Kubeconfig{
		source: "the pod's service account", dir: p.ServiceAccountDir, current: name,
		contexts: map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		clusters: map[string]*api.Cluster{name: {Server: "https://" + net.JoinHostPort(host, port), CertificateAuthority: "ca.crt"}},
		users:    map[string]*api.AuthInfo{name: {TokenFile: "token"}},
	}, nil
}

// resolve makes a path that a kubeconfig names absolute.
func (k *Kubeconfig) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(k.dir, path)
}

// dataOrFile returns what a kubeconfig holds itself, or else the file that its field names, if any.
func (k *Kubeconfig) dataOrFile(data []byte, field, path string) (string, error) {
	if len(data) > 0 || path == "" {
		return string(data), nil
	}
	text, err := readFile(k.resolve(path))
	if err == nil {
		text, err = yaml11.ToUTF8(text)
	}
	if err != nil {
		// The path is left out: it may be a key that was pasted into the wrong field.
		return "", fmt.Errorf("the file that %s names: %w", field, err)
	}
	return string(text), nil
}

// readFile opens no pipe or device, which might never end. Its errors leave the path out.
func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, errors.Unwrap(err)
	case !info.Mode().IsRegular():
		return nil, errors.New("it is a folder, a pipe or a device, and not a file")
	case info.Size() > yaml11.MaxSize:
		return nil, fmt.Errorf("the file is larger than %d MiB", yaml11.MaxSize>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, yaml11.MaxSize+1))
	return text, errors.Unwrap(err)
}
