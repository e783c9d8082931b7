package order

import "testing"

func TestWhichClustersAnOrderPicks(t *testing.T) {
	shop := Org{ID: "org-1", Name: "shop", Aliases: []string{"store"}}
	web, unread := Subject{Org: shop, Name: "a", Workloads: []string{"web"}}, Subject{Org: shop, Name: "a"}
	for _, c := range []struct {
		kind      Kind
		cluster   string
		workloads []string
		subject   Subject
		want      bool
	}{
		{Skip, "shop/a", nil, web, true},
		{Skip, "org-1/a", nil, web, true},
		{Halt, "store/a", nil, web, true},
		{Skip, "lab/a", nil, web, false},
		{Skip, "shopa", nil, web, false},
		{Skip, "shop/team/a", nil, Subject{Org: shop, Name: "team/a"}, true},
		{Skip, "a", []string{"web"}, web, true},
		{Skip, "a", nil, unread, true},
		// Whoever may give orders only for one workload cannot skip what may be another's.
		{Skip, "a", []string{"web"}, unread, false},
		{Halt, "a", []string{"web"}, unread, true},
	} {
		o := Order{Kind: c.kind, Match: Selector{Clusters: []string{c.cluster}, Workloads: c.workloads}}
		if got := o.Picks(c.subject); got != c.want {
			t.Errorf("%s picks %+v: got %v", o, c.subject, got)
		}
	}
}
