// Package workspace opens what every job works on: the data, its secrets and its repository, the state, and the clients of OCM and Kubernetes.
package workspace

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"drover/internal/client/kube"
	"drover/internal/client/ocm"
	"drover/internal/data/appinterface"
	"drover/internal/data/config"
	"drover/internal/data/secret"
	"drover/internal/data/settings"
	"drover/internal/lib/problem"
)

// Config says where everything is. What it leaves empty comes from the config file, the settings or the environment.
type Config struct {
	// Sources are folders, bundle files and servers. Later ones win.
	Sources    []string
	ConfigFile string
	// State is a SQLite file, or s3://BUCKET.
	State string
	Repo  RepoConfig
	// Concurrency is the most requests to OCM in flight at once. With 0, that follows how well OCM keeps up.
	Concurrency int
}

// Workspace keeps logins and what servers have sent from one load to the next. It is safe for concurrent use.
type Workspace struct {
	Host   Host
	config Config
	latest atomic.Pointer[Data]

	mu      sync.Mutex
	servers map[config.GraphQL]appinterface.Source
	// vault keeps its login for as long as vaultConfig stays the same.
	vault       *secret.Vault
	vaultConfig config.Vault
}

// Data is the desired state as files.
type Data struct {
	// Sources are where the layers of the tree come from.
	Sources []string
	// Tree is nil where no source is named.
	Tree *appinterface.Tree
	// Secrets is good for one pass.
	Secrets  secret.Reader
	Settings settings.Settings
	// Problems are the mistakes in the settings, and the empty datafiles.
	Problems problem.List

	schemas []string
}

// New returns a workspace that has opened nothing yet.
func New(host Host, cfg Config) *Workspace { return &Workspace{Host: host, config: cfg} }

// WithSources returns a workspace for other data, which starts with this one's logins.
func (w *Workspace) WithSources(sources []string) *Workspace {
	other := New(w.Host, w.config)
	other.config.Sources = sources
	w.mu.Lock()
	defer w.mu.Unlock()
	other.servers, other.vault, other.vaultConfig = maps.Clone(w.servers), w.vault, w.vaultConfig
	return other
}

// Load reads the datafiles of the given schemas, and the settings.
func (w *Workspace) Load(ctx context.Context, schemas []string) (Data, error) {
	return w.load(ctx, schemas, false)
}

// LatestPart is Latest for work on a few files. Of a qontract-server it lists only the schemas of part, and its tree is then Partial.
func (w *Workspace) LatestPart(ctx context.Context, schemas, part []string) (Data, error) {
	if d, loaded := w.Loaded(); loaded && d.has(schemas) {
		return d, nil
	}
	if !w.readsOneServer() {
		return w.Load(ctx, schemas)
	}
	return w.load(ctx, part, true)
}

func (w *Workspace) readsOneServer() bool {
	sources := w.config.Sources
	return len(sources) == 0 || len(sources) == 1 && strings.Contains(sources[0], "://")
}

func (d Data) has(schemas []string) bool {
	return !slices.ContainsFunc(schemas, func(schema string) bool { return !slices.Contains(d.schemas, schema) })
}

func (w *Workspace) load(ctx context.Context, schemas []string, sparing bool) (Data, error) {
	getenv := w.Host.Getenv
	cfg, err := config.Load(w.config.ConfigFile)
	if err != nil {
		return Data{}, err
	}
	// Before Override, which would pair the file's token with the environment's server.
	names, source, err := w.openSource(cfg)
	if err != nil {
		return Data{}, err
	}
	cfg.Override(getenv)
	if sparing {
		source = appinterface.Sparing(source)
	}

	d := Data{Sources: names, schemas: schemas}
	var emptyFiles problem.List
	if source != nil {
		d.Tree, err = source.Load(ctx, slices.Concat(schemas, settings.Schemas(getenv))...)
		if err != nil {
			return Data{}, err
		}
		for _, layer := range d.Tree.Layers() {
			emptyFiles = append(emptyFiles, layer.Warnings...)
		}
	}
	d.Settings, d.Problems = settings.Load(d.Tree)
	d.Problems = append(d.Problems, emptyFiles...)
	d.Secrets = secret.WithLocal(w.secretStore(cfg, d.Settings), getenv)
	w.latest.Store(&d)
	return d, nil
}

// Loaded returns the data as last loaded, if it ever was.
func (w *Workspace) Loaded() (Data, bool) {
	if d := w.latest.Load(); d != nil {
		return *d, true
	}
	return Data{}, false
}

// Latest returns the data as last loaded, if that had these schemas, and else loads it.
func (w *Workspace) Latest(ctx context.Context, schemas []string) (Data, error) {
	d, loaded := w.Loaded()
	if !loaded || !d.has(schemas) {
		return w.Load(ctx, schemas)
	}
	return d, nil
}

func (w *Workspace) secretStore(cfg *config.File, s settings.Settings) secret.Reader {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.vault == nil || w.vaultConfig != cfg.Vault {
		w.vault, w.vaultConfig = secret.NewVault(cfg.Vault, w.Host.Now), cfg.Vault
	}
	switch {
	case s.VaultErr != nil:
		return secret.Unavailable(s.VaultErr)
	case s.Vault:
		return w.vault.Pass()
	}
	return secret.FromConfig(cfg)
}

// NewOCMClients returns a pool with a limit of its own. It keeps the process's clock whatever --at says, since tokens expire in real time.
func (w *Workspace) NewOCMClients() *ocm.Pool {
	return ocm.NewPool(ocm.Config{
		Limiter: ocm.NewLimiter(w.config.Concurrency), UserAgent: w.Host.UserAgent(), Now: w.Host.Now, OnRequest: w.Host.OnOCMRequest,
	})
}

// NewKubeClients returns a pool on the process's clock, which is the one that a pass compares with each server's.
func (w *Workspace) NewKubeClients() *kube.Pool {
	pool := kube.NewPool(w.Host.UserAgent(), w.Host.Getenv)
	pool.Now = w.Host.Now
	return pool
}
