package gitrepo_test

import (
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"drover/internal/client/gitrepo"
	"drover/internal/sim/gittest"
)

func TestParentsAreFetchedOnceAndAnOutageIsNoEmptyHistory(t *testing.T) {
	server := gittest.Start(t, gittest.Options{})
	repo := server.Create(t, "acme/shop")
	first := repo.Push(t, "main", map[string]string{"a": "1"})
	second := repo.Push(t, "main", map[string]string{"a": "2"})
	other := repo.Push(t, "other", map[string]string{"a": "3"})
	older := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Git-Protocol")
		server.ServeHTTP(w, r)
	}))
	defer older.Close()
	want := map[string][]string{first: nil, second: {first}, other: nil}
	for _, url := range []string{repo.URL, older.URL + "/acme/shop"} {
		client := gitrepo.New("", nil)
		got, err := client.Parents(t.Context(), url, gitrepo.Auth{}, []string{second, strings.Repeat("1", 40), other})
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", url, got, err)
		}
		server.Requests()
		got, _ = client.Parents(t.Context(), url, gitrepo.Auth{}, []string{first})
		if n := len(server.Requests()); n > 0 || len(got) != 1 {
			t.Errorf("%s: asked again, it makes %d requests and gives %v", url, n, got)
		}
	}
	server.Fail("acme/shop", http.StatusForbidden)
	if got, err := gitrepo.New("", nil).Parents(t.Context(), repo.URL, gitrepo.Auth{}, []string{second}); err == nil {
		t.Errorf("a refusal gives %v", got)
	}
}
