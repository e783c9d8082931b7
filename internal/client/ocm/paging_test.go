package ocm

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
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
	}{
		{0, 100, true, 1}, {99, 100, true, 1}, {100, 100, true, 2}, {101, 100, true, 2}, {200, 100, true, 3}, {250, 30, true, 9},
		{70, 100, false, 2}, {250, 100, false, 8}, {70, 30, false, 8},
	} {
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
	for _, tc := range []struct{ ids, length, requests int }{{0, 27, 0}, {99, 27, 1}, {250, 27, 3}, {100, 200, 4}} {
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

func TestFullPageIsFollowedWhateverTheTotalSays(t *testing.T) {
	for name, total := range map[string]func(onPage int) int{
		"the page's length": func(onPage int) int { return onPage },
		"zero":              func(int) int { return 0 },
		"too low":           func(int) int { return 150 },
		"capped":            func(int) int { return 200 },
	} {
		g := newRig(t, func(w http.ResponseWriter, r *http.Request) {
			honest := httptest.NewRecorder()
			servePage(honest, r, 0, 401, 100, false)
			body := honest.Body.String()
			fmt.Fprintf(w, `{"total":%d,%s`, total(strings.Count(body, `"id"`)), body[1:])
		})
		if gates, err := g.Gates(t.Context()); err != nil || len(gates) != 401 {
			t.Errorf("a total that is %s: %d items, %v", name, len(gates), err)
		}
	}
}

func TestDeletionHidesNothingInAListWithoutATotal(t *testing.T) {
	var deleted atomic.Int64
	g := newRig(t, func(w http.ResponseWriter, r *http.Request) { servePage(w, r, int(deleted.Swap(1)), 150, 100, false) })
	if gates, err := g.Gates(t.Context()); err != nil || len(gates) != 149 || gates[99].ID != "100" {
		t.Errorf("%d items, %v", len(gates), err)
	}
}

// refusingOrder answers 400 to a request with an order, and passes on the others.
func refusingOrder(api http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.RawQuery, "order") {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		api(w, r)
	}
}

func TestListWithoutItsOrderIsReadUntilTwoReadingsAgree(t *testing.T) {
	const refused = 0
	for name, tc := range map[string]struct {
		// firstIDs has where each reading's 150 ids begin.
		firstIDs []int
		want     int
	}{
		"steady":   {[]int{1, 1}, 1},
		"settling": {[]int{1, 2, 3, 3}, 3},
		"restless": {[]int{1, 2, 3, 4}, refused},
	} {
		var served atomic.Int64
		g := newRig(t, refusingOrder(func(w http.ResponseWriter, r *http.Request) {
			from := tc.firstIDs[(served.Add(1)-1)/2]
			servePage(w, r, from, from+150, 100, true)
		}))
		gates, err := g.Gates(t.Context())
		switch {
		case int(served.Load()) != 2*len(tc.firstIDs):
			t.Errorf("%s: %d pages read, %v", name, served.Load(), err)
		case tc.want == refused && !errors.Is(err, errShifted):
			t.Errorf("%s: %d items, %v", name, len(gates), err)
		case tc.want != refused && (len(gates) != 150 || gates[0].ID != strconv.Itoa(tc.want)):
			t.Errorf("%s: %d items, %v", name, len(gates), err)
		}
	}
}

func TestRefusedOrderIsAskedForOnceForEachKindOfList(t *testing.T) {
	g := newRig(t, refusingOrder(answer(200, `{"total":1,"items":[{"id":"a","key":"k"}]}`)))
	for cluster, want := range []int64{2, 1, 1} {
		pools, err := g.NodePools(t.Context(), strconv.Itoa(cluster))
		if n := g.requests.Swap(0); err != nil || len(pools) != 1 || n != want {
			t.Errorf("cluster %d: %v in %d requests, %v", cluster, pools, n, err)
		}
	}
	if labels, err := g.OrgLabels(t.Context(), "o"); err != nil || len(labels) != 1 || g.requests.Load() != 2 {
		t.Errorf("%v in %d requests, %v", labels, g.requests.Load(), err)
	}
}

func TestEndlessListIsRefusedByName(t *testing.T) {
	heavy := strings.Repeat(" ", 8<<20)
	for limit, api := range map[string]http.HandlerFunc{
		"100000 items": func(w http.ResponseWriter, r *http.Request) { servePage(w, r, 0, 1<<30, 100, false) },
		"10000 pages":  func(w http.ResponseWriter, r *http.Request) { servePage(w, r, 0, 1<<30, 1, false) },
		"256 MiB": func(w http.ResponseWriter, r *http.Request) {
			servePage(w, r, 0, 1<<30, 100, false)
			fmt.Fprint(w, heavy)
		},
	} {
		_, err := newRig(t, api).Gates(t.Context())
		if err == nil || !strings.HasSuffix(err.Error(), "/version_gates: the list has over "+limit) {
			t.Errorf("got %v, want the limit of %s", err, limit)
		}
	}
}
