package s3store

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"drover/internal/runtime/state"
	"drover/internal/sim/s3test"
	"drover/internal/sim/statetest"
	"drover/internal/sim/testenv"
)

func configFor(endpoint, bucket string) Config {
	return Config{Bucket: bucket, Endpoint: endpoint, Keys: func(context.Context) (string, string, error) { return "test", "testtest", nil }}
}

func open(t *testing.T, c Config) state.Store {
	t.Helper()
	s, err := Open(t.Context(), c, false)
	statetest.Is(t, err, nil)
	return s
}

// fake is gofakes3 with one bucket, behind a hook that may take over a request.
type fake struct {
	Config
	s3   http.Handler
	hook atomic.Pointer[http.HandlerFunc]
}

func newFake(t *testing.T) *fake {
	t.Helper()
	testenv.Isolate(t)
	backend := s3mem.New()
	statetest.Is(t, backend.CreateBucket("bucket"), nil)
	f := &fake{s3: gofakes3.New(backend).Server()}
	f.serve(f.s3.ServeHTTP)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*f.hook.Load())(w, r) }))
	t.Cleanup(server.Close)
	f.Config = configFor(server.URL, "bucket")
	return f
}

func (f *fake) serve(h http.HandlerFunc) { f.hook.Store(&h) }

func (f *fake) onNextPut(h http.HandlerFunc) {
	f.serve(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPut {
			f.s3.ServeHTTP(w, r)
			return
		}
		f.serve(f.s3.ServeHTTP)
		h(w, r)
	})
}

func (f *fake) object(name string) string {
	w := httptest.NewRecorder()
	f.s3.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/bucket/"+name, nil))
	return w.Body.String()
}

func overwrite(t *testing.T, s state.Store, key, value string) {
	doc, err := s.Get(t.Context(), key)
	if err == nil {
		_, err = s.Put(t.Context(), key, []byte(value), doc.Revision)
	}
	if err != nil {
		t.Error(err)
	}
}

func TestContractOnFakeS3(t *testing.T) {
	statetest.Run(t, func(t *testing.T) state.Store { return open(t, newFake(t).Config) })
}

func TestContractOnMinIO(t *testing.T) {
	minio := s3test.Start(t)
	newBucket := func(t *testing.T) Config { return configFor(minio.Endpoint, minio.NewBucket(t)) }
	statetest.Run(t, func(t *testing.T) state.Store { return open(t, newBucket(t)) })

	t.Run("many can start at once", func(t *testing.T) {
		c := newBucket(t)
		var all sync.WaitGroup
		for range 8 {
			all.Go(func() {
				if _, err := Open(t.Context(), c, false); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
	})
}

func TestLayoutIsTheReferences(t *testing.T) {
	f := newFake(t)
	s := open(t, f.Config)
	statetest.Put(t, s, "aus/prod/org", `{"a": 1}`)
	statetest.Put(t, s, "drover/x", `{"format":1}`)
	if got := f.object("state/aus/prod/org"); got != `{"a": 1}` {
		t.Errorf("stored %q", got)
	}
	if got := f.object("state/drover/x"); !json.Valid([]byte(got)) {
		t.Errorf("stored %q", got)
	}
	statetest.Want(t, s, "drover/x", `{"format":1}`)
}

func TestBucketThatIgnoresAConditionIsOnlyRead(t *testing.T) {
	for _, header := range []string{"If-Match", "If-None-Match"} {
		f := newFake(t)
		f.serve(func(w http.ResponseWriter, r *http.Request) {
			r.Header.Del(header)
			f.s3.ServeHTTP(w, r)
		})
		if _, err := Open(t.Context(), f.Config, false); !errors.Is(err, ErrUnconditional) || !strings.Contains(err.Error(), header) {
			t.Errorf("without %s: got %v", header, err)
		}
		_, err := Open(t.Context(), f.Config, true)
		statetest.Is(t, err, nil)
	}
}

func TestReadOnlyWritesNothing(t *testing.T) {
	f := newFake(t)
	f.serve(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			t.Errorf("sent %s %s", r.Method, r.URL)
		}
		f.s3.ServeHTTP(w, r)
	})
	s, err := Open(t.Context(), f.Config, true)
	statetest.Is(t, err, nil)
	_, err = s.Put(t.Context(), "k", nil, "")
	statetest.Is(t, err, state.ErrReadOnly)
	statetest.Is(t, s.Delete(t.Context(), "k"), state.ErrReadOnly)
}

func TestMissingBucketIsNotAnEmptyOne(t *testing.T) {
	f := newFake(t)
	if _, err := Open(t.Context(), configFor(f.Endpoint, "other"), true); err == nil || err.Error() != "state s3://other: there is no such bucket" {
		t.Errorf("got %v", err)
	}
	s := open(t, f.Config).(*store)
	s.bucket = "gone"
	if _, err := s.Get(t.Context(), "k"); err == nil || errors.Is(err, state.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestWriteWithoutAClearAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		lands, rival bool
		status       int
		want         error
	}{
		"it landed":                           {lands: true, status: 500},
		"it landed and the connection broke":  {lands: true},
		"it did not land":                     {status: 503},
		"it landed and was overwritten":       {lands: true, rival: true, status: 500, want: errUnsure},
		"a rival wrote the same bytes":        {rival: true, status: 500, want: errUnsure},
		"it overlapped with a rival, who won": {rival: true, status: 409, want: state.ErrConflict},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFake(t)
			s := open(t, f.Config)
			rev := statetest.Put(t, s, "k", "1")
			f.onNextPut(func(w http.ResponseWriter, r *http.Request) {
				if c.lands {
					f.s3.ServeHTTP(httptest.NewRecorder(), r)
				}
				_, _ = io.Copy(io.Discard, r.Body)
				if c.rival {
					overwrite(t, s, "k", "2")
				}
				if c.status == 0 {
					panic(http.ErrAbortHandler)
				}
				w.WriteHeader(c.status)
			})
			next, err := s.Put(t.Context(), "k", []byte("2"), rev)
			statetest.Is(t, err, c.want)
			statetest.Want(t, s, "k", "2")
			if doc, _ := s.Get(t.Context(), "k"); err == nil && doc.Revision != next {
				t.Errorf("wrote revision %q, read %q", next, doc.Revision)
			}
		})
	}
}

func TestWriteStalledInFlightLosesToEqualContent(t *testing.T) {
	f := newFake(t)
	s := open(t, f.Config)
	rev := statetest.Put(t, s, "drover/ledger", "1")
	f.onNextPut(func(w http.ResponseWriter, r *http.Request) {
		overwrite(t, s, "drover/ledger", "2")
		overwrite(t, s, "drover/ledger", "1")
		f.s3.ServeHTTP(w, r)
	})
	_, err := s.Put(t.Context(), "drover/ledger", []byte("3"), rev)
	statetest.Is(t, err, state.ErrConflict)
}
