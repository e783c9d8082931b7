package upgrade

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"drover/internal/policy/desired"
	"drover/internal/runtime/state"
	"drover/internal/upgrade/plan"
)

const (
	rosterPrefix = "drover/rosters/"
	rosterFormat = 1
)

// roster is the clusters that a fleet's entries have led to. It names those that cannot be read, and shows up a changed access.
type roster struct {
	Format int `json:"format"`
	// Entries are the keys of the entries that a pass has tried.
	Entries []string `json:"entries"`
	// Clusters are by id.
	Clusters map[string]enrolled `json:"clusters"`
}

// enrolled is a cluster, with as much of its policy as others wait for.
type enrolled struct {
	Name  string `json:"name"`
	Entry string `json:"entry"`
	// ExternalID is set for a cluster of OCM, which has another id where it is reached directly.
	ExternalID string   `json:"externalId,omitempty"`
	Sector     string   `json:"sector,omitempty"`
	Workloads  []string `json:"workloads,omitempty"`
	Mutexes    []string `json:"mutexes,omitempty"`
	// Gone is when its entry was first read without it.
	Gone time.Time `json:"gone,omitzero"`
}

func loadRoster(ctx context.Context, store state.Store, fleet string) (r roster, revision state.Revision, err error) {
	revision, err = state.LoadOwn(ctx, store, rosterPrefix+fleet, rosterFormat, &r)
	return r, revision, err
}

// byEntry returns the ids of each entry's clusters that are not gone, sorted.
func (r roster) byEntry() map[string][]string {
	ids := map[string][]string{}
	for _, id := range slices.Sorted(maps.Keys(r.Clusters)) {
		if c := r.Clusters[id]; c.Gone.IsZero() {
			ids[c.Entry] = append(ids[c.Entry], id)
		}
	}
	return ids
}

// standIns returns the clusters that an entry which cannot be read led to before.
func (r roster) standIns(unread *plan.Member, ids []string) []*plan.Member {
	members := make([]*plan.Member, len(ids))
	for i, id := range ids {
		m, c := *unread, r.Clusters[id]
		m.ID, m.ExternalID = id, cmp.Or(c.ExternalID, id)
		if c.Name != m.Name {
			// Its own annotations may have given it these.
			m.Name, m.Policy.Sector, m.Policy.Workloads, m.Policy.Mutexes = c.Name, c.Sector, c.Workloads, c.Mutexes
		}
		members[i] = &m
	}
	return members
}

// orphans returns the ids of the Cluster API clusters whose entry has been edited or removed, and that no other entry has found.
func (r roster) orphans(fleet *desired.Org, sources []*source) (ids []string) {
	current, found := map[string]bool{}, map[string]bool{}
	for _, e := range fleet.Entries {
		current[e.Key] = true
	}
	for _, s := range sources {
		for _, m := range s.found.Members {
			found[m.ID] = true
		}
	}
	for _, id := range slices.Sorted(maps.Keys(r.Clusters)) {
		// The key of any other kind of entry is its cluster's name.
		if c := r.Clusters[id]; c.Gone.IsZero() && c.Entry != c.Name && !current[c.Entry] && !found[id] {
			ids = append(ids, id)
		}
	}
	return ids
}

// unlisted reports the stand-in of a Cluster API entry whose clusters are not known.
func unlisted(m *plan.Member) bool { return m.Unread && m.ID == "" && m.Entry != m.Name }

// keepMutexes gives an invalid member the mutexes that it had, since its mistake may hide them in the middle of an upgrade.
func (r roster) keepMutexes(m *plan.Member) {
	if had := r.Clusters[m.ID].Mutexes; m.Invalid != "" && len(had) > 0 {
		m.Policy.Mutexes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.Policy.Mutexes, had))))
	}
}

// replaced says, for the members that take the place of other clusters, how that shows.
func (r roster) replaced(members []*plan.Member) map[*plan.Member]string {
	idOfName, before := map[string]string{}, r.byEntry()
	for id, c := range r.Clusters {
		idOfName[c.Name] = id
	}
	continued := map[string]bool{}
	for _, m := range members {
		_, known := r.Clusters[m.ID]
		continued[m.Entry] = continued[m.Entry] || known
	}

	signs := map[*plan.Member]string{}
	for _, m := range members {
		switch old := idOfName[m.Name]; {
		case m.Unread || old == m.ID:
		case old != "":
			signs[m] = fmt.Sprintf("its id was %s, and is now %s", old, m.ID)
		case len(before[m.Entry]) > 0 && !continued[m.Entry]:
			signs[m] = "its entry leads to none of the clusters that it did before, such as " + r.Clusters[before[m.Entry][0]].Name
		}
	}
	return signs
}

// next returns the roster after a pass that has found these members.
func (r roster) next(fleet *desired.Org, members []*plan.Member, now time.Time) roster {
	next := roster{Format: rosterFormat, Clusters: map[string]enrolled{}}
	for _, e := range fleet.Entries {
		next.Entries = append(next.Entries, e.Key)
	}
	bearers := map[string]int{}
	for _, m := range members {
		bearers[m.ID]++
	}
	// What an entry had stays as it was for as long as it cannot be read, waits to be accepted, or leads where another does.
	open, enrolledNames := map[string]bool{}, map[string]bool{}
	for _, m := range members {
		if m.Unread || m.Unaccepted != "" || bearers[m.ID] > 1 {
			open[m.Entry] = true
			continue
		}
		enrolledNames[m.Name] = true
		c := enrolled{Name: m.Name, Entry: m.Entry, Sector: m.Policy.Sector, Workloads: m.Policy.Workloads, Mutexes: m.Policy.Mutexes}
		if m.ExternalID != m.ID {
			c.ExternalID = m.ExternalID
		}
		next.Clusters[m.ID] = c
	}
	for id, c := range r.Clusters {
		if _, present := next.Clusters[id]; present || enrolledNames[c.Name] {
			continue
		}
		awaited := open[c.Entry] || bearers[id] > 0
		if !awaited {
			c.Gone = cmp.Or(c.Gone, now.UTC())
		}
		if awaited || now.Sub(c.Gone) < forgetAfter {
			next.Clusters[id] = c
		}
	}
	return next
}
