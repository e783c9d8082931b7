package secret

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/singleflight"
)

// Pass returns a reader that fetches each secret once. Take a new one for each pass, to see rotated secrets.
func (v *Vault) Pass() Reader { return &vaultPass{vault: v} }

type vaultPass struct {
	vault     *Vault
	versioned memo[bool]
	secrets   memo[map[string]string]
}

func (p *vaultPass) Read(ctx context.Context, ref Ref) (string, error) {
	fields, err := p.ReadAll(ctx, ref)
	if err != nil {
		return "", err
	}
	return ref.pick(fields)
}

func (p *vaultPass) ReadAll(ctx context.Context, ref Ref) (map[string]string, error) {
	path := strings.Trim(ref.Path, "/")
	fields, err := p.secrets.get(ctx, fmt.Sprint(ref.Version, " ", path), func(ctx context.Context) (map[string]string, error) {
		return p.fetch(ctx, path, ref.Version)
	})
	if err != nil {
		return nil, ref.wrap(err)
	}
	return maps.Clone(fields), nil
}

func (p *vaultPass) fetch(ctx context.Context, path string, version int) (map[string]string, error) {
	mount, rest, _ := strings.Cut(path, "/")
	if rest == "" || !fs.ValidPath(path) {
		return nil, errors.New(`a path in Vault is MOUNT/NAME, with no empty, "." or ".." part`)
	}
	versioned, err := p.versioned.get(ctx, mount, func(ctx context.Context) (bool, error) { return p.isVersioned(ctx, mount) })
	if err != nil {
		return nil, err
	}
	if !versioned {
		var reply envelope[json.RawMessage]
		if err := p.vault.get(ctx, path, nil, &reply); err != nil {
			return nil, err
		}
		return parseFields(reply.Data)
	}
	query := url.Values{}
	if version > 0 {
		query.Set("version", strconv.Itoa(version))
	}
	var reply envelope[envelope[json.RawMessage]]
	err = p.vault.get(ctx, mount+"/data/"+rest, query, &reply)
	switch {
	case version > 0 && hasStatus(err, http.StatusNotFound):
		return nil, fmt.Errorf("version %d: %w", version, err)
	case err != nil:
		return nil, err
	}
	return parseFields(reply.Data.Data)
}

type envelope[T any] struct {
	Data T `json:"data"`
}

// isVersioned reports whether a mount is KV v2. It first asks as Vault's own CLI does, which needs no
// right beyond reading a secret, and then as qontract-reconcile does.
func (p *vaultPass) isVersioned(ctx context.Context, mount string) (bool, error) {
	var reply envelope[struct {
		Options struct {
			Version string `json:"version"`
		} `json:"options"`
	}]
	err := p.vault.get(ctx, "sys/internal/ui/mounts/"+mount, nil, &reply)
	if !isRefusal(err) {
		return reply.Data.Options.Version == "2", err
	}
	if err = p.vault.get(ctx, mount+"/config", nil, &struct{}{}); isRefusal(err) {
		return false, nil
	}
	return true, err
}

// memo remembers what was fetched, and shares one fetch among concurrent callers. A failure is not remembered.
type memo[T any] struct {
	flight singleflight.Group
	values sync.Map
}

func (m *memo[T]) get(ctx context.Context, key string, fetch func(context.Context) (T, error)) (zero T, _ error) {
	if err := ctx.Err(); err != nil {
		return zero, err
	}
	done := m.flight.DoChan(key, func() (any, error) {
		if value, ok := m.values.Load(key); ok {
			return value, nil
		}
		// One caller giving up must not fail the others; each request has its own timeout.
		value, err := fetch(context.WithoutCancel(ctx))
		if err == nil {
			m.values.Store(key, value)
		}
		return value, err
	})
	select {
	case <-ctx.Done():
		return zero, ctx.Err()
	case result := <-done:
		return result.Val.(T), result.Err
	}
}
