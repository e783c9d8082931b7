package cli

import (
	"cmp"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"

	"drover/internal/data/appinterface"
	"drover/internal/data/config"
)

// serverCache keeps the sources of servers between passes, and with them what they have fetched.
type serverCache struct {
	mu   sync.Mutex
	open map[config.GraphQL]appinterface.Source
}

// openSource turns the values of --data, or else the configured server, into one source. With neither it returns nil.
func (o *dataOptions) openSource(cfg *config.File, getenv func(string) string) (appinterface.Source, error) {
	configured := configuredServer(cfg.GraphQL, getenv)
	names := o.sources
	switch {
	case slices.Contains(names, ""):
		return nil, usagef("--data is empty")
	case len(names) == 0 && configured.Server == "":
		return nil, nil
	case len(names) == 0:
		names = []string{configured.Server}
	}
	o.servers.mu.Lock()
	defer o.servers.mu.Unlock()
	var sources []appinterface.Source
	open := map[config.GraphQL]appinterface.Source{}
	for _, name := range names {
		if len(o.sources) > 0 && !strings.Contains(name, "://") {
			sources = append(sources, localSource(name))
			continue
		}
		server := config.GraphQL{Server: name, Token: tokenFor(name, configured)}
		open[server] = o.servers.open[server]
		if open[server] == nil {
			open[server] = appinterface.Server(server.Server, server.Token)
		}
		sources = append(sources, open[server])
	}
	o.servers.open = open
	return appinterface.Layers(sources...), nil
}

func localSource(path string) appinterface.Source {
	if info, err := os.Stat(path); err == nil && !info.IsDir() || err != nil && strings.HasSuffix(path, ".json") {
		return appinterface.Bundle(path)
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
