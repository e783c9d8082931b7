package forecast

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"drover/internal/lib/cron"
	"drover/internal/lib/term"
	"drover/internal/lib/timetext"
	"drover/internal/policy/rollout"
	"drover/internal/upgrade"
	"drover/internal/upgrade/deadline"
	"drover/internal/upgrade/plan"
	"drover/internal/upgrade/route"
)

const (
	// riskSize makes accepting a known risk a larger change than any of a number.
	riskSize = 1e6
	// maxRisks, maxSchedules and maxSteps bound the trials of one rollout.
	maxRisks     = 12
	maxSchedules = 8
	maxSteps     = 400
)

// trial is a change, with the way to make it on a run.
type trial struct {
	deadline.Change
	rollout *upgrade.RolloutResult
	// size is the factor by which it changes its setting.
	size  float64
	apply func(*run)
}

// smaller compares by the factor, and then by the number of clusters.
func (t *trial) smaller(other *trial) bool {
	return cmp.Or(cmp.Compare(t.size, other.size), len(t.Clusters)-len(other.Clusters)) < 0
}

// scope is the members that a change is for: those of a sector, or all.
type scope struct {
	run     *run
	sector  string
	members []*plan.Member
}

// levers returns the settings that could be changed, each as its steps from the smallest to the largest.
func (r *run) levers() (levers [][]*trial) {
	all := scope{run: r, members: r.source.Members}
	bySector := map[string][]*plan.Member{}
	for _, m := range all.members {
		bySector[m.Policy.Sector] = append(bySector[m.Policy.Sector], m)
	}
	var scopes []scope
	for _, sector := range slices.Sorted(maps.Keys(bySector)) {
		if sector != "" {
			scopes = append(scopes, scope{r, sector, bySector[sector]})
		}
	}
	if len(bySector) > 1 || len(scopes) == 0 {
		scopes = append(scopes, all)
	}

	for _, s := range scopes {
		levers = append(levers, s.lessSoak(), s.lessAge(), s.higherLimit())
		levers = append(levers, s.moreSlots()...)
	}
	return append(levers, all.acceptedRisks()...)
}

// trial returns a change of those members that are affected. Its message lacks only whom it is for.
func (s scope) trial(c deadline.Change, size float64, affected func(*plan.Member) bool, edit func(*plan.Member)) *trial {
	c.Org, c.OrgID, c.Sector = s.run.name(), s.run.ID.OrgID, s.sector
	changed := map[*plan.Member]bool{}
	for _, m := range s.members {
		if affected(m) {
			changed[m], c.Clusters = true, append(c.Clusters, m.Name)
		}
	}
	c.Message += " for " + term.Count(len(changed), "cluster") + " in "
	if s.sector != "" {
		c.Message += "sector " + s.sector + " of "
	}
	c.Message += c.Org
	return &trial{Change: c, rollout: s.run.source, size: size, apply: func(r *run) {
		for _, c := range r.clusters {
			if changed[c.first] {
				edit(&c.Member)
			}
		}
	}}
}

// below returns the whole numbers under most, the highest first. Beyond a few they thin out, to within a twentieth of their value.
func below(most int) (values []int) {
	for n := most - 1; n >= 0 && len(values) < maxSteps; n -= max(1, n/20) {
		values = append(values, n)
	}
	return values
}

func (s scope) lessSoak() (steps []*trial) {
	most := 0
	for _, m := range s.members {
		most = max(most, m.Policy.SoakDays)
	}
	for _, days := range below(most) {
		c := deadline.Change{Kind: deadline.SoakDays, From: strconv.Itoa(most), To: strconv.Itoa(days)}
		c.Message = fmt.Sprintf("lower the soak from %d to %s", most, term.Count(days, "day"))
		steps = append(steps, s.trial(c, float64(most)/max(float64(days), 0.1),
			func(m *plan.Member) bool { return m.Policy.SoakDays > days }, func(m *plan.Member) { m.Policy.SoakDays = days }))
	}
	return steps
}

func (s scope) lessAge() (steps []*trial) {
	var most time.Duration
	for _, m := range s.members {
		most = max(most, m.Terms.Soak.MinAge)
	}
	for _, hours := range below(int(most.Hours())) {
		age := time.Duration(hours) * time.Hour
		c := deadline.Change{Kind: deadline.MinAge, From: timetext.Span(most), To: strconv.Itoa(hours) + "h"}
		c.Message = fmt.Sprintf("lower soak.minAge from %s to %s", c.From, c.To)
		steps = append(steps, s.trial(c, most.Hours()/max(age.Hours(), 0.1),
			func(m *plan.Member) bool { return m.Terms.Soak.MinAge > age }, func(m *plan.Member) { m.Terms.Soak.MinAge = age }))
	}
	return steps
}

func (s scope) higherLimit() (steps []*trial) {
	sector, known := s.run.Settings.Sectors[s.sector]
	if !known || sector.Limit == nil {
		return nil
	}
	now := sector.Limit.Of(len(s.members))
	for limit := now + 1; limit <= len(s.members); limit = max(limit+1, min(limit+limit/20, len(s.members))) {
		c := deadline.Change{Kind: deadline.Limit, From: sector.Limit.String(), To: strconv.Itoa(limit)}
		c.Message = fmt.Sprintf("raise the upgrades at a time from %s to %d", c.From, limit)
		t := s.trial(c, float64(limit)/float64(now), func(*plan.Member) bool { return true }, nil)
		t.apply = func(r *run) {
			raised := sector
			raised.Limit = &rollout.Limit{Value: limit}
			r.Settings.Sectors = maps.Clone(r.Settings.Sectors)
			r.Settings.Sectors[s.sector] = raised
		}
		steps = append(steps, t)
	}
	return steps
}

// moreSlots returns a lever for each of the scope's commonest schedules.
func (s scope) moreSlots() (levers [][]*trial) {
	users, schedules := map[string]int{}, map[string]*cron.Schedule{}
	for _, m := range s.members {
		if schedule := m.Policy.Schedule; schedule != nil {
			users[schedule.String()]++
			schedules[schedule.String()] = schedule
		}
	}
	texts := slices.SortedFunc(maps.Keys(users), func(a, b string) int { return cmp.Or(users[b]-users[a], cmp.Compare(a, b)) })
	for _, text := range texts[:min(len(texts), maxSchedules)] {
		var steps []*trial
		has := slotsOf(schedules[text], s.run.world.now)
		for _, wider := range widened(text) {
			size := slotsOf(wider, s.run.world.now) / max(has, 1)
			if size <= 1 {
				continue
			}
			c := deadline.Change{Kind: deadline.Schedule, From: text, To: wider.String()}
			c.Message = fmt.Sprintf("widen the schedule from %q to %q", c.From, c.To)
			steps = append(steps, s.trial(c, size,
				func(m *plan.Member) bool { return m.Policy.Schedule != nil && m.Policy.Schedule.String() == text },
				func(m *plan.Member) { m.Policy.Schedule = wider }))
		}
		slices.SortStableFunc(steps, func(a, b *trial) int { return cmp.Compare(a.size, b.size) })
		levers = append(levers, slices.CompactFunc(steps, func(a, b *trial) bool { return a.To == b.To }))
	}
	return levers
}

// widened returns schedules that have the same minutes, on more days or at more hours.
func widened(schedule string) (wider []*cron.Schedule) {
	fields := strings.Fields(schedule)
	if len(fields) != 5 {
		return nil
	}
	hours := []string{fields[1], "*"}
	if hour, err := strconv.Atoi(fields[1]); err == nil {
		hours = append(hours, fmt.Sprintf("%d-%d", hour, min(hour+2, 23)), fmt.Sprintf("%d-%d", hour, min(hour+7, 23)))
	}
	for _, hour := range hours {
		for _, days := range []string{strings.Join(fields[2:], " "), "* * " + fields[4], "* * 1-4", "* * 1-5", "* * *"} {
			if s, err := cron.Parse(fields[0] + " " + hour + " " + days); err == nil {
				wider = append(wider, s)
			}
		}
	}
	return wider
}

// slotsOf counts a schedule's times in the twelve weeks to come, and those of one hour as one.
func slotsOf(s *cron.Schedule, now time.Time) (count float64) {
	at, fires := s.Next(now, time.UTC)
	for fires && at.Before(now.Add(84*day)) {
		count++
		at, fires = s.Next(at.Add(59*time.Minute), time.UTC)
	}
	return count
}

// acceptedRisks returns a lever for each risk that closes a way to a target, and one for all those of a route that has several.
func (s scope) acceptedRisks() (levers [][]*trial) {
	for _, names := range s.run.risksInTheWay() {
		c := deadline.Change{Kind: deadline.AcceptRisk, To: strings.Join(names, ", ")}
		c.Message = "add " + c.To + " to acceptRisks"
		levers = append(levers, []*trial{s.trial(c, riskSize*float64(len(names)), func(*plan.Member) bool { return true },
			func(m *plan.Member) { m.Terms.AcceptRisks = slices.Concat(m.Terms.AcceptRisks, names) })})
	}
	return levers
}

// risksInTheWay returns sets of names, the smallest first: those of each edge that is offered, and of each shortest route.
func (r *run) risksInTheWay() [][]string {
	sets, searched := map[string][]string{}, map[string]bool{}
	note := func(m *plan.Member, names []string) {
		names = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return slices.Contains(m.Terms.AcceptRisks, name) })
		if len(names) > 0 {
			sets[strings.Join(names, " ")] = names
		}
	}
	for _, c := range r.clusters {
		// Both where it starts, and where the forecast leaves it.
		for _, m := range []*plan.Member{c.first, &c.Member} {
			key := m.Version.String() + " " + m.Terms.Target.String()
			if !m.Steered() || searched[key] {
				continue
			}
			searched[key] = true
			for _, v := range m.Available {
				note(m, namesOf(m.RisksOf(v)))
			}
			if m.Graph.Graph == nil {
				continue
			}
			edges, _ := m.Graph.Toward(route.Terms{Goal: m.Terms.Target.Goal, AnyRisk: true}).From(m.Version)
			var all []string
			for _, e := range edges {
				note(m, e.RiskNames())
				all = append(all, e.RiskNames()...)
			}
			note(m, all)
		}
	}
	sorted := slices.SortedFunc(maps.Values(sets), func(a, b []string) int { return cmp.Or(len(a)-len(b), slices.Compare(a, b)) })
	return sorted[:min(len(sorted), maxRisks)]
}

func namesOf(risks []plan.Risk) (names []string) {
	for _, r := range risks {
		names = append(names, r.Name)
	}
	return names
}
