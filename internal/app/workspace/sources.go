package workspace

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"drover/internal/data/appinterface"
	"drover/internal/data/config"
	"drover/internal/lib/problem"
)

// openSource joins the sources, or else takes the configured server, and names what it has opened. With neither it returns nil.
func (w *Workspace) openSource(cfg *config.File) (names []string, _ appinterface.Source, _ error) {
	configured := configuredServer(cfg.GraphQL, w.Host.Getenv)
	names = w.config.Sources
	switch {
	case slices.Contains(names, ""):
		return nil, nil, problem.Usagef("--data is empty")
	case len(names) == 0 && configured.Server == "":
		return nil, nil, nil
	case len(names) == 0:
		names = []string{configured.Server}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	var sources []appinterface.Source
	open := map[config.GraphQL]appinterface.Source{}
	for _, name := range names {
		if len(w.config.Sources) > 0 && !strings.Contains(name, "://") {
			sources = append(sources, localSource(name))
			continue
		}
		server := config.GraphQL{Server: name, Token: tokenFor(name, configured)}
		open[server] = w.servers[server]
		if open[server] == nil {
			open[server] = appinterface.Server(server.Server, server.Token)
		}
		sources = append(sources, open[server])
	}
	w.servers = open
	return names, appinterface.Layers(sources...), nil
}

func localSource(path string) appinterface.Source {
	if info, err := os.Stat(path); err == nil && !info.IsDir() || err != nil && slices.Contains([]string{".json", ".yml", ".yaml"}, filepath.Ext(path)) {
		return appinterface.File(path)
	}
	return appinterface.Folder(path)
}

// configuredServer is the config's server, overridden by the environment.
func configuredServer(cfg config.GraphQL, getenv func(string) string) config.GraphQL {
	server := cmp.Or(getenv("GRAPHQL_SERVER"), cfg.Server)
	return config.GraphQL{Server: server, Token: cmp.Or(getenv("GRAPHQL_TOKEN"), tokenFor(server, cfg))}
}

// tokenFor returns the owner's token only if address has the owner's scheme, host and port.
func tokenFor(address string, owner config.GraphQL) string {
	a, errA := url.Parse(address)
	b, errB := url.Parse(owner.Server)
	if errA != nil || errB != nil || a.Scheme != b.Scheme || !strings.EqualFold(a.Host, b.Host) {
		return ""
	}
	return owner.Token
}
