package policyedit

import (
	"drover/internal/data/appinterface"
	"drover/internal/labels/labelsync"
	"drover/internal/labels/policy"
	"drover/internal/policy/desired"
)

// syncedLabels returns the labels that files set in an organization, by cluster id, with the organization's own under "".
func syncedLabels(tree *appinterface.Tree, orgID string) map[string]map[string]policy.Filed {
	all := map[string]map[string]policy.Filed{}
	add := func(id string, owner *labelsync.Owner) {
		all[id] = map[string]policy.Filed{}
		for key, label := range owner.Labels {
			all[id][key] = policy.Filed(label)
		}
	}
	// Mistakes in these files are for `drover validate` to report.
	orgs, _ := labelsync.Load(tree, desired.Load(tree), labelsync.DefaultPrefixes(), labelsync.Reserved{})
	for _, org := range orgs {
		if org.ID != orgID {
			continue
		}
		if !org.Disabled {
			add("", &org.Owner)
		}
		for _, c := range org.Clusters {
			add(c.ID, c)
		}
	}
	return all
}
