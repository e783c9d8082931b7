package render

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"drover/internal/client/gitrepo"
	"drover/internal/delivery/manifest"
	"drover/internal/lib/yaml11"
)

const (
	helmWithin = 2 * time.Minute
	// mostCharts bounds a chart and those in its repository that it depends on.
	mostCharts = 50
)

// Helm runs the helm program.
type Helm struct {
	// Program is looked for in PATH unless it has a slash.
	Program string
	Getenv  func(string) string
}

type chart struct {
	Dependencies []struct {
		Repository string `yaml:"repository"`
	} `yaml:"dependencies"`
}

// workshop is a temporary folder with the charts, and helm's own files beside them.
type workshop struct {
	Helm
	dir    string
	repo   *gitrepo.Snapshot
	placed map[string]bool
}

func (h Helm) template(ctx context.Context, repo *gitrepo.Snapshot, t *Target, values map[string]any) ([]manifest.Object, error) {
	dir, err := os.MkdirTemp("", "drover-helm-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithTimeout(ctx, helmWithin)
	defer cancel()
	w := workshop{h, dir, repo, map[string]bool{}}
	chartDir, err := w.place(ctx, path.Clean("/"+t.Template.Path))
	if err != nil {
		return nil, err
	}
	// On standard input, so that no secret is on a command line or a disk.
	input, err := json.Marshal(values)
	if err != nil {
		return nil, err
	}
	text, err := w.run(ctx, input, "template", chartDir, "--namespace="+t.Namespace.Name, "--values=-")
	if err != nil {
		return nil, err
	}
	return documents("helm's output", text)
}

// place writes out a chart with its dependencies, and returns its folder.
func (w workshop) place(ctx context.Context, name string) (string, error) {
	dir := filepath.Join(w.dir, "repository", name)
	if w.placed[name] {
		return dir, nil
	}
	w.placed[name] = true
	if len(w.placed) > mostCharts {
		return "", fmt.Errorf("the chart depends on more than %d others in its repository", mostCharts)
	}
	files, err := w.repo.Folder(ctx, name)
	if err != nil {
		return "", err
	}
	for file, content := range files {
		if !filepath.IsLocal(file) {
			return "", fmt.Errorf("the chart has a file named %q", file)
		}
		at := filepath.Join(dir, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(at), 0o700), os.WriteFile(at, content, 0o600)); err != nil {
			return "", err
		}
	}
	var c chart
	for _, file := range []string{"Chart.yaml", "requirements.yaml"} {
		// What is wrong with these, helm says best.
		root, _ := yaml11.Parse(files[file])
		yaml11.Decode(root, &c, yaml11.Options{})
	}
	if len(c.Dependencies) == 0 {
		return dir, nil
	}
	return dir, w.build(ctx, name, dir, c)
}

func (w workshop) build(ctx context.Context, name, dir string, c chart) (err error) {
	for i, d := range c.Dependencies {
		switch local, isLocal := strings.CutPrefix(d.Repository, "file://"); {
		case isLocal && (path.IsAbs(local) || !filepath.IsLocal(path.Join(name[1:], local))):
			err = fmt.Errorf("the dependency %s is outside the repository", d.Repository)
		case isLocal:
			_, err = w.place(ctx, path.Join(name, local))
		case strings.HasPrefix(d.Repository, "http"):
			_, err = w.run(ctx, nil, "repo", "add", fmt.Sprintf("dependency-%d-%d", len(w.placed), i), d.Repository, "--force-update")
		}
		if err != nil {
			return err
		}
	}
	_, err = w.run(ctx, nil, "dependency", "build", dir)
	return err
}

// run gives helm none of this process's credentials or settings.
func (w workshop) run(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, cmp.Or(w.Program, "helm"), args...)
	cmd.Env = []string{"HOME=" + w.dir, "TMPDIR=" + w.dir}
	for _, name := range []string{"PATH", "SSL_CERT_FILE", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy"} {
		if value := w.Getenv(name); value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	stdout, stderr := capped{limit: yaml11.MaxSize}, capped{limit: 1 << 20}
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(input), &stdout, &stderr, time.Second
	switch err := cmd.Run(); {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("the helm provider needs the helm program: put it in PATH, or give --helm")
	case err != nil:
		said := strings.ReplaceAll(strings.TrimSpace(string(stderr.text)), filepath.Join(w.dir, "repository"), "")
		return nil, fmt.Errorf("helm %s: %w: %s", args[0], cmp.Or(ctx.Err(), stdout.err, err), said)
	}
	return stdout.text, nil
}

type capped struct {
	text  []byte
	limit int
	err   error
}

func (c *capped) Write(p []byte) (int, error) {
	if len(c.text)+len(p) > c.limit {
		c.err = fmt.Errorf("its output is larger than %d MiB", c.limit>>20)
		return 0, c.err
	}
	c.text = append(c.text, p...)
	return len(p), nil
}
