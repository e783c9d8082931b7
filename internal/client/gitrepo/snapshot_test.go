package gitrepo_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"drover/internal/client/gitrepo"
	"drover/internal/sim/gittest"
)

func TestSnapshotReadsAnOlderCommit(t *testing.T) {
	server := gittest.Start(t, gittest.Options{})
	repo := server.Create(t, "acme/shop")
	commit := repo.Push(t, "main", map[string]string{"deploy/a.yml": "one", "deploy/more/b.yml": "two", "main.go": "code"})
	repo.Push(t, "main", map[string]string{"deploy/a.yml": "newer"})
	older := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Git-Protocol")
		server.ServeHTTP(w, r)
	}))
	defer older.Close()
	for protocol, url := range map[int]string{2: repo.URL, 0: older.URL + "/acme/shop"} {
		client := gitrepo.New("", nil)
		s, err := client.Snapshot(t.Context(), url, gitrepo.Auth{}, commit)
		if err != nil {
			t.Fatalf("protocol %d: %v", protocol, err)
		}
		file, _ := s.File(t.Context(), "/deploy/a.yml")
		folder, err := s.Folder(t.Context(), "/deploy/")
		if got := fmt.Sprintf("%s %s %v", file, folder, err); got != "one map[a.yml:one more/b.yml:two] <nil>" {
			t.Errorf("protocol %d: %s", protocol, got)
		}
		for name, want := range map[string]string{"/deploy/a.yaml": `there is no "a.yaml" at this commit`, "/deploy": "is a folder", "/main.go/x": "not a folder"} {
			if _, err := s.File(t.Context(), name); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("protocol %d, %s: %v", protocol, name, err)
			}
		}
		if _, err := client.Snapshot(t.Context(), url, gitrepo.Auth{}, strings.Repeat("1", 40)); err == nil {
			t.Errorf("protocol %d: an unknown commit was fetched", protocol)
		}
	}
}
