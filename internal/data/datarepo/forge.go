package datarepo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"drover/internal/client/outbound"
)

const (
	callTimeout = time.Minute
	pageSize    = 100
	// maxPages stops a server that ignores the page number.
	maxPages = 200
)

var errNotFound = outbound.Status(http.StatusNotFound)

// forge is what GitLab and GitHub both do. What is missing gives errNotFound.
type forge interface {
	defaultBranch(ctx context.Context) (string, error)
	head(ctx context.Context, branch string) (sha string, err error)
	read(ctx context.Context, path, sha string) ([]byte, error)
	// compare gives what head has gained since it left base.
	compare(ctx context.Context, base, head string) (comparison, error)
	// push makes the branch one commit on top of p.base.
	push(ctx context.Context, p push) error
	deleteBranch(ctx context.Context, branch string) error
	// requests are the open ones, except those from forks.
	requests(ctx context.Context) ([]request, error)
	create(ctx context.Context, r request, target string) (request, error)
	// amend takes labels off first, and puts labels on last.
	amend(ctx context.Context, r request, a amendment) error
}

type request struct {
	number                          int
	url, branch, title, description string
	labels                          []string
}

// amendment leaves alone what is zero in it.
type amendment struct {
	title, description string
	add, remove        []string
	close              bool
}

func (a amendment) empty() bool {
	return a.title == "" && a.description == "" && len(a.add)+len(a.remove) == 0 && !a.close
}

type comparison struct {
	commits []commit
	paths   []string
}

type commit struct {
	message string
	parents []string
}

type push struct {
	branch, base, message string
	// old is the head that may be replaced, or "" if the branch must be new.
	old   string
	files []file
}

// stillAt comes straight before a forced write, as neither REST API can make one conditional.
func stillAt(ctx context.Context, f forge, branch, sha string) error {
	now, err := f.head(ctx, branch)
	if err == nil && now != sha {
		return fmt.Errorf("someone pushed to branch %s meanwhile; run again", branch)
	}
	return err
}

// api calls the REST API of one repository.
type api struct {
	base      string
	client    *http.Client
	readToken func(context.Context) (string, error)

	mu    sync.Mutex
	token string
}

func (a *api) bearer(ctx context.Context) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.token == "" {
		token, err := a.readToken(ctx)
		if err != nil {
			return "", outbound.Permanent(fmt.Errorf("token: %w", err))
		}
		a.token = strings.TrimSpace(token)
		if a.token == "" {
			return "", outbound.Permanent(errors.New("the token is empty"))
		}
	}
	return "Bearer " + a.token, nil
}

func (a *api) call(ctx context.Context, method, path, accept string, body []byte) ([]byte, error) {
	bearer, err := a.bearer(ctx)
	if err != nil {
		return nil, err
	}
	request := outbound.Request{Method: method, URL: a.base + path, Header: map[string]string{"Authorization": bearer, "Accept": accept}, Body: body}
	answer, err := request.Read(ctx, a.client, maxFile)
	_, refusal := outbound.Refusal(err)
	if reason := outbound.Quote(refusalText(refusal), strings.TrimPrefix(bearer, "Bearer ")); reason != "" {
		err = fmt.Errorf("%w: %s", err, reason)
	}
	if outbound.Refused(err) {
		// It may have been rotated.
		a.mu.Lock()
		a.token = ""
		a.mu.Unlock()
		return nil, fmt.Errorf("%w; check that the token is valid and may write to the repository", err)
	}
	return answer, err
}

func (a *api) raw(ctx context.Context, path, accept string) ([]byte, error) {
	return outbound.Retry(ctx, func() ([]byte, error) { return a.call(ctx, http.MethodGet, path, accept, nil) })
}

func (a *api) get(ctx context.Context, path string, out any) error {
	answer, err := a.raw(ctx, path, "application/json")
	if err != nil {
		return err
	}
	return decode(answer, out)
}

// send makes one attempt only: a write that seemed to fail may have landed.
func (a *api) send(ctx context.Context, method, path string, in, out any) (err error) {
	var body []byte
	if in != nil {
		body, err = json.Marshal(in)
		if err != nil {
			return err
		}
	}
	answer, err := a.call(ctx, method, path, "application/json", body)
	if err != nil || out == nil {
		return err
	}
	return decode(answer, out)
}

// decode quotes nothing of the answer, which may echo the request.
func decode(answer []byte, out any) error {
	if json.Unmarshal(answer, out) != nil {
		return errors.New("the answer is not the JSON expected; is the kind of host right?")
	}
	return nil
}

func (a *api) defaultBranch(ctx context.Context) (string, error) {
	var repo struct {
		DefaultBranch string `json:"default_branch"`
	}
	err := a.get(ctx, "", &repo)
	if err == nil && repo.DefaultBranch == "" {
		err = errors.New("the repository is empty, or the token may not read it")
	}
	return repo.DefaultBranch, err
}

// pages reads a whole list. The path must have a query.
func pages[T any](ctx context.Context, a *api, path string) ([]T, error) {
	var all []T
	for n := 1; n <= maxPages; n++ {
		var page []T
		if err := a.get(ctx, fmt.Sprintf("%s&per_page=%d&page=%d", path, pageSize, n), &page); err != nil {
			return nil, err
		}
		all = append(all, page...)
		if len(page) < pageSize {
			return all, nil
		}
	}
	return nil, fmt.Errorf("the list has more than %d pages", maxPages)
}
