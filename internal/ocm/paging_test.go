package ocm

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

// servePage answers with a page of the ids from..to-1, at most limit long.
func servePage(w http.ResponseWriter, r *http.Request, from, to, limit int, total bool) {
	number, _ := strconv.Atoi(r.FormValue("page"))
	size, _ := strconv.Atoi(r.FormValue("size"))
	size = min(size, limit)
	var items []string
	for id := from + (number-1)*size; id < min(from+number*size, to); id++ {
		items = append(items, fmt.Sprintf(`{"id":"%d"}`, id))
	}
	fmt.Fprintf(w, `{"items":[%s]`, strings.Join(items, ","))
	if total {
		fmt.Fprintf(w, `,"total":%d`, to-from)
	}
	fmt.Fprint(w, "}")
}

func TestEveryPageIsReadInOrder(t *testing.T) {
	for _, tc := range []struct {
		items, limit int
		total        bool
		requests     int64
	}{{0, 100, true, 1}, {100, 100, true, 1}, {101, 100, true, 2}, {250, 30, true, 9}, {250, 100, false, 4}, {70, 30, false, 4}} {
		g := newRig(t, func(w http.ResponseWriter, r *http.Request) { servePage(w, r, 0, tc.items, tc.limit, tc.total) })
		gates, err := g.Gates(t.Context())
		if err != nil || len(gates) != tc.items || g.requests.Load() != tc.requests {
			t.Fatalf("%+v: %d items in %d requests, %v", tc, len(gates), g.requests.Load(), err)
		}
		for i, gate := range gates {
			if gate.ID != strconv.Itoa(i) {
				t.Fatalf("%+v: item %d is %s", tc, i, gate.ID)
			}
		}
	}
}

func TestDeletionBetweenPagesHidesNothing(t *testing.T) {
	var deleted atomic.Int64
	g := newRig(t, func(w http.ResponseWriter, r *http.Request) { servePage(w, r, int(deleted.Swap(1)), 150, 100, true) })
	if gates, err := g.Gates(t.Context()); err != nil || len(gates) != 149 || gates[99].ID != "100" {
		t.Errorf("%d items, %v", len(gates), err)
	}
}

func TestOnlyAWholeListIsAccepted(t *testing.T) {
	const refused = -1
	for body, want := range map[string]int{
		``: refused, `<html>`: refused, `null`: refused, `{}`: refused, `[]`: refused,
		`{"kind":"Error"}`: refused, `{"kind":"Cluster","id":"c1"}`: refused,
		`{"total":3}`: refused, `{"total":2,"items":[{"id":"a"}]}`: refused,
		`{"total":2,"items":[{"id":"a"},{"id":"a"}]}`: refused, `{"total":999999999,"items":[{"id":"a"}]}`: refused,
		`{"kind":"VersionGateList"}`: 0, `{"page":0,"total":0}`: 0,
		`{"items":[{"id":"a"}]}`: 1, `{"total":0,"items":[{"id":"a"}]}`: 1,
	} {
		gates, err := newRig(t, answer(200, body)).Gates(t.Context())
		if (err != nil) != (want == refused) || len(gates) != max(want, 0) {
			t.Errorf("%s: %d items, %v", body, len(gates), err)
		}
	}
}

func TestClusterSearchesAreBatched(t *testing.T) {
	for _, tc := range []struct{ ids, length, requests int }{{0, 27, 0}, {100, 27, 1}, {250, 27, 3}, {100, 200, 4}} {
		var named atomic.Int64
		g := newRig(t, func(w http.ResponseWriter, r *http.Request) {
			if len(r.RequestURI) > 6000 {
				t.Errorf("URL of %d bytes", len(r.RequestURI))
			}
			named.Add(int64(strings.Count(r.FormValue("search"), "'it''s")))
			fmt.Fprint(w, `{"total":0}`)
		})
		var ids []string
		for i := range tc.ids {
			ids = append(ids, fmt.Sprintf("it's%0*d", tc.length-4, i))
		}
		_, err := g.Clusters(t.Context(), append(ids, ids...))
		if err != nil || int(g.requests.Load()) != tc.requests || int(named.Load()) != tc.ids {
			t.Errorf("%+v: %d ids in %d requests, %v", tc, named.Load(), g.requests.Load(), err)
		}
	}
}
