package policy

import "drover/internal/lib/problem"

// Filed is the value that a datafile gives a label.
type Filed struct {
	Value string
	Pos   problem.Pos
}

// WarnOfSync warns of each edit that the label sync would undo, such as an urgent version block.
// filed is by cluster id, with the organization's own labels under "".
func (p *Plan) WarnOfSync(s Snapshot, filed map[string]map[string]Filed) {
	bySubscription := map[string]map[string]Filed{"": filed[""]}
	for _, c := range s.Clusters {
		if c.ID != "" {
			bySubscription[c.SubscriptionID] = filed[c.ID]
		}
	}
	for _, c := range p.Changes {
		for _, d := range c.Differences {
			if f, ok := bySubscription[c.owner.SubscriptionID][d.Key]; ok && !same(d.New, &f.Value) {
				p.Problems = append(p.Problems, problem.Warn(f.Pos, c.Subject(),
					"this file sets %s, so the next label sync undoes the change; edit the file too", d.Key))
			}
		}
	}
}
