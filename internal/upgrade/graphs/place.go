package graphs

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"drover/internal/client/outbound"
	"drover/internal/upgrade/route"
)

// errAbsent is a channel that a place does not have.
var errAbsent = errors.New("it has no such channel")

// place is where graphs come from.
type place interface {
	// fetch returns a channel's graph as JSON.
	fetch(ctx context.Context, channel string) ([]byte, error)
	// name is what messages call that graph.
	name(channel string) string
}

func (s *Source) placeOf(where string) place {
	if strings.Contains(where, "://") {
		return service{where, s.client}
	}
	if info, err := os.Stat(where); err == nil && !info.IsDir() || strings.HasSuffix(where, ".json") || strings.HasSuffix(where, ".gz") {
		return file(where)
	}
	return folder(where)
}

// service is an update service.
type service struct {
	address string
	client  *http.Client
}

func (s service) fetch(ctx context.Context, channel string) ([]byte, error) {
	u, err := url.Parse(s.address)
	if err != nil || !outbound.IsWeb(u) {
		return nil, errors.New("that is no http or https address")
	}
	query := u.Query()
	query.Set("channel", channel)
	query.Set("arch", cmp.Or(query.Get("arch"), "amd64"))
	u.RawQuery = query.Encode()
	// It is asked once: the last good copy stands in until the next pass.
	request := outbound.Request{Method: http.MethodGet, URL: u.String(), Header: map[string]string{"Accept": "application/json"}}
	text, err := request.Read(ctx, s.client, route.MaxBytes)
	if status, _ := outbound.Refusal(err); status == http.StatusNotFound {
		return nil, errAbsent
	}
	return text, err
}

// name leaves out the user and the query, which may hold a secret.
func (s service) name(channel string) string {
	u, err := url.Parse(s.address)
	if err != nil {
		return "at that address"
	}
	return channel + " at " + (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

// folder has a file for each channel.
type folder string

func (f folder) path(channel string) string {
	plain := filepath.Join(string(f), channel+".json")
	if _, err := os.Stat(plain + ".gz"); err != nil {
		return plain
	}
	if _, err := os.Stat(plain); err == nil {
		return plain
	}
	return plain + ".gz"
}

func (f folder) fetch(ctx context.Context, channel string) ([]byte, error) {
	if _, err := os.Stat(string(f)); err != nil {
		return nil, fmt.Errorf("the folder cannot be read: %w", errors.Unwrap(err))
	}
	text, err := file(f.path(channel)).fetch(ctx, channel)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errAbsent
	}
	return text, err
}

func (f folder) name(channel string) string { return f.path(channel) }

// file is one graph, which serves for every channel.
type file string

func (f file) fetch(context.Context, string) ([]byte, error) {
	opened, err := os.Open(string(f))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer opened.Close()
	if strings.HasSuffix(string(f), ".gz") {
		return unzip(opened)
	}
	return readAll(opened)
}

func (f file) name(string) string { return string(f) }

func unzip(zipped io.Reader) (text []byte, err error) {
	r, err := gzip.NewReader(zipped)
	if err == nil {
		text, err = readAll(r)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return nil, errors.New("it is cut off")
	}
	return text, err
}

func readAll(r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(r, route.MaxBytes+1))
	if len(text) > route.MaxBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", route.MaxBytes>>20)
	}
	return text, err
}
