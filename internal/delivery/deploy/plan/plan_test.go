package plan_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"drover/internal/delivery/deploy/plan"
	"drover/internal/delivery/manifest"
	"drover/internal/lib/yaml11"
)

func object(kind, name, fields string) manifest.Object {
	root, _ := yaml11.Parse(fmt.Appendf(nil, "{apiVersion: v1, kind: %s, metadata: {name: %s}, %s}", kind, name, fields))
	return root.Value().(map[string]any)
}

func deployed(o manifest.Object, caller string) manifest.Object {
	sum, _ := o.Sum()
	return o.Stamped(caller, sum, time.Time{})
}

func wanted(objects ...manifest.Object) (all []plan.Wanted) {
	for _, o := range objects {
		all = append(all, plan.Wanted{Object: o, Target: "api"})
	}
	return all
}

func TestDecide(t *testing.T) {
	type live = []manifest.Object
	a, b := object("Service", "a", "spec: {port: 1}"), object("Service", "b", "")
	undesired := live{deployed(a, "saas-shop"), deployed(b, "saas-cart"), object("Service", "c", "")}
	drifted, owned := deployed(a, "saas-shop"), object("Service", "d", "")
	drifted.Set(int64(2), "spec", "port")
	owned.Set([]any{"owner"}, "metadata", "ownerReferences")
	user := object("Deployment", "api", "spec: {template: {spec: {containers: [{env: [{valueFrom: {secretKeyRef: {name: db, key: pw}}}]}]}}}")
	db, recycled := object("Secret", "db", "data: {pw: eA==}"), object("Secret", "db", "data: {pw: eQ==}")
	recycled.Set("true", "metadata", "annotations", "qontract.recycle")
	for name, c := range map[string]struct {
		ns                 plan.Namespace
		takeover, anyhow   bool
		changes, complaint string
	}{
		"only its own is pruned": {ns: plan.Namespace{Live: undesired}, changes: "delete a"},
		"takeover prunes more":   {ns: plan.Namespace{Live: append(undesired, owned)}, takeover: true, changes: "delete a, delete c"},
		"new":                    {ns: plan.Namespace{Wanted: wanted(a)}, changes: "create a"},
		"identical":              {ns: plan.Namespace{Wanted: wanted(a), Live: undesired[:1]}, changes: "unchanged a"},
		"compare false":          {ns: plan.Namespace{Wanted: wanted(a), Live: undesired[:1]}, anyhow: true, changes: "update a"},
		"drifted":                {ns: plan.Namespace{Wanted: wanted(a), Live: live{drifted}}, changes: "update a"},
		"adopted":                {ns: plan.Namespace{Wanted: wanted(a, b), Live: live{a, deployed(b, "saas-gone")}}, changes: "update a, update b"},
		"taken over":             {ns: plan.Namespace{Wanted: wanted(b), Live: undesired[1:2]}, takeover: true, changes: "update b"},
		"twice":                  {ns: plan.Namespace{Wanted: wanted(a, a)}, complaint: "Service/a is rendered 2 times"},
		"another file's object":  {ns: plan.Namespace{Wanted: wanted(b), Live: undesired[1:2]}, anyhow: true, complaint: "belongs to the saas file saas-cart"},
		"disabled target":        {ns: plan.Namespace{Live: undesired, Keep: "a target is disabled"}, complaint: "nothing is pruned, since a target is disabled"},
		"missing Secret":         {ns: plan.Namespace{Wanted: wanted(b, user), Live: undesired}, complaint: "uses Secret/db, which is neither rendered nor there"},
		"missing key":            {ns: plan.Namespace{Wanted: wanted(user), Data: live{object("Secret", "db", "")}}, complaint: `the key "pw"`},
		"data comes first":       {ns: plan.Namespace{Wanted: wanted(user, db)}, changes: "create db, create api"},
		"recycled":               {ns: plan.Namespace{Wanted: wanted(user, recycled), Live: live{deployed(user, "saas-shop"), deployed(db, "saas-shop")}}, changes: "update db, update api"},
	} {
		c.ns.Name = "shop"
		p := plan.Decide(c.ns, plan.Terms{
			File: "saas-shop", Takeover: c.takeover, Compare: !c.anyhow, CheckData: true, Rival: func(caller string) bool { return caller == "saas-cart" },
		}, time.Time{})
		var changes []string
		for _, change := range p.Changes {
			if change.Object == nil {
				change.Object = change.Live
			}
			changes = append(changes, fmt.Sprint(change.Verb, " ", change.Name()))
		}
		if got := strings.Join(changes, ", "); got != c.changes || !strings.Contains(p.Problems.Text(), c.complaint) || c.complaint == "" && p.Problems != nil {
			t.Errorf("%s: got %q and %v", name, got, p.Problems)
		}
	}
}
