package ocmsim

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	maxPageSize = 100
	// maxResults bounds the searches that are remembered for one kind of list.
	maxResults = 1024
)

func paging(more ...string) []string { return append([]string{"page", "size"}, more...) }

// results remembers what searches found, so that a long list is searched once, not once a page.
type results[T any] map[resultKey][]T

type resultKey struct {
	account       *account
	search, order string
}

// listing describes a list of rows.
type listing[T row] struct {
	kind string
	// fields can be searched. They and the id can be ordered by.
	fields []string
	// rows returns the rows that the caller may see, in a new slice. It may use the search to return fewer.
	rows  func(*expr) []T
	cache results[T]
}

type listJSON[J any] struct {
	Kind  string `json:"kind"`
	Page  int    `json:"page"`
	Size  int    `json:"size"`
	Total int    `json:"total"`
	Items []J    `json:"items"`
}

// order returns the order asked for. Two of the services take orderBy, and ignore order.
func (c *call) order() string {
	if strings.HasPrefix(c.URL.Path, am) || strings.HasPrefix(c.URL.Path, sl) {
		return c.query.Get("orderBy")
	}
	return c.query.Get("order")
}

func list[T row, J any](s *Sim, c *call, l listing[T], render func(T) J) *reply {
	key := resultKey{c.account, c.query.Get("search"), c.order()}
	rows, known := l.cache[key]
	if !known {
		search, err := parseSearch(key.search, l.fields)
		if err != nil {
			return bad("search: %v", err)
		}
		rows = slices.DeleteFunc(l.rows(search), func(r T) bool { return !search.matches(r) })
		if r := l.sort(rows, key.order); r != nil {
			return r
		}
		if len(l.cache) >= maxResults {
			clear(l.cache)
		}
		if l.cache != nil {
			l.cache[key] = rows
		}
	}
	return page(s, c, l.kind, rows, render)
}

func (l listing[T]) sort(rows []T, order string) *reply {
	if order == "" {
		return nil
	}
	for _, term := range slices.Backward(strings.Split(order, ",")) {
		field, direction, _ := strings.Cut(strings.TrimSpace(term), " ")
		sign := map[string]int{"": 1, "asc": 1, "desc": -1}[strings.ToLower(direction)]
		if sign == 0 || field != "id" && !slices.Contains(l.fields, field) {
			return bad("this list cannot be ordered by %q", term)
		}
		slices.SortStableFunc(rows, func(a, b T) int { return sign * cmp.Compare(a.field(field), b.field(field)) })
	}
	return nil
}

// page answers with one page of rows. If no order was asked for, it shuffles them in place.
func page[T, J any](s *Sim, c *call, kind string, rows []T, render func(T) J) *reply {
	number, size := intParam(c.query, "page", 1), intParam(c.query, "size", maxPageSize)
	if number < 1 || size < 1 || size > maxPageSize {
		return bad("page must be at least 1, and size from 1 to %d", maxPageSize)
	}
	if s.faults.PageCap > 0 {
		size = min(size, s.faults.PageCap)
	}
	if c.fault == PageShift && len(rows) > 0 {
		rows = rows[1:]
	}
	from := min(min(number-1, len(rows))*size, len(rows))
	size = min(size, len(rows)-from)
	if c.order() == "" {
		// Any page of a fresh shuffle is a random sample, which costs only the page's size to draw.
		from = 0
		for i := range size {
			j := i + s.rand.IntN(len(rows)-i)
			rows[i], rows[j] = rows[j], rows[i]
		}
	}
	items := make([]J, size)
	for i := range items {
		items[i] = render(rows[from+i])
	}
	return ok(listJSON[J]{kind + "List", number, size, len(rows), items})
}

// intParam returns 0 for what is not a number.
func intParam(query url.Values, name string, fallback int) int {
	if !query.Has(name) {
		return fallback
	}
	n, _ := strconv.Atoi(query.Get(name))
	return n
}

// fieldMap is a row for short lists.
type fieldMap map[string]string

func (f fieldMap) field(name string) string { return f[name] }

// index finds the clusters whose field has a value.
type index struct {
	field string
	find  func(value string) []*cluster
}

func byKey(field string, clusters map[string]*cluster) index {
	return index{field, func(key string) []*cluster {
		if c := clusters[key]; c != nil {
			return []*cluster{c}
		}
		return nil
	}}
}

func (s *Sim) byOrg(field string) index {
	return index{field, func(id string) []*cluster {
		if o := s.orgByID[id]; o != nil {
			return o.clusters
		}
		return nil
	}}
}

// candidates returns the caller's clusters that may match a search, through the first index that it pins.
func (s *Sim) candidates(c *call, search *expr, indexes ...index) []*cluster {
	hidden := func(cl *cluster) bool { return !c.account.reads(cl.OrgID) }
	for _, ix := range indexes {
		if values := search.pinned(ix.field); values != nil {
			var found []*cluster
			for _, v := range values {
				found = append(found, ix.find(v)...)
			}
			return slices.DeleteFunc(found, hidden)
		}
	}
	return slices.DeleteFunc(slices.Clone(s.clusters), hidden)
}
