package plan_test

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"drover/internal/upgrade/provider/addon"
	"drover/internal/upgrade/provider/ocm"

	"drover/internal/lib/version"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/desired"
	"drover/internal/policy/rollout"
	"drover/internal/upgrade/plan"
)

// planCase is a file under testdata/cases. Labels are written without their prefix.
type planCase struct {
	Now      time.Time         `yaml:"now,required"`
	Addon    string            `yaml:"addon"`
	Settings map[string]string `yaml:"settings"`
	Gates    []struct {
		ID          string `yaml:"id"`
		Label       string `yaml:"label"`
		Minor       string `yaml:"minor"`
		STSOnly     bool   `yaml:"stsOnly"`
		Conditional bool   `yaml:"conditional"`
	} `yaml:"gates"`
	History    any                 `yaml:"history"`
	Publishers map[string]any      `yaml:"publishers"`
	Clusters   []caseCluster       `yaml:"clusters"`
	Actions    []string            `yaml:"actions,required"`
	Holds      map[string][]string `yaml:"holds"`
}

type caseCluster struct {
	Name      string                     `yaml:"name"`
	Version   version.Version            `yaml:"version"`
	Available []version.Version          `yaml:"available"`
	Channel   string                     `yaml:"channel"`
	Channels  []string                   `yaml:"channels"`
	Hosted    bool                       `yaml:"hosted"`
	STS       bool                       `yaml:"sts"`
	Agreed    []string                   `yaml:"agreed"`
	Pools     map[string]version.Version `yaml:"pools"`
	Upgrades  []struct {
		Pool      string          `yaml:"pool"`
		Version   version.Version `yaml:"version"`
		State     string          `yaml:"state"`
		Automatic bool            `yaml:"automatic"`
	} `yaml:"upgrades"`
	Broken    string            `yaml:"broken"`
	Unhealthy []string          `yaml:"unhealthy"`
	Unread    string            `yaml:"unread"`
	Policy    map[string]string `yaml:"policy"`
}

func TestCases(t *testing.T) {
	files, err := filepath.Glob("testdata/cases/*.yml")
	if err != nil || len(files) == 0 {
		t.Fatal("no cases", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".yml"), func(t *testing.T) {
			c := readCase(t, file)
			rollout := c.rollout(t)
			explained := plan.Explain(rollout, c.Now)
			same(t, "actions", slices.Sorted(slices.Values(actionLines(explained))), slices.Sorted(slices.Values(c.Actions)))
			for _, s := range explained.Standings {
				if want, listed := c.Holds[s.Member.Name]; listed {
					same(t, "holds of "+s.Member.Name, holdLines(s), want)
				}
				if s.Status == plan.Waiting && len(s.Holds) == 0 {
					t.Errorf("%s waits without a reason", s.Member.Name)
				}
			}
			slices.Reverse(rollout.Members)
			same(t, "actions of Decide on reversed members", actionLines(plan.Decide(rollout, c.Now)), actionLines(explained))
		})
	}
}

func same(t *testing.T, what string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n  %s\nwant:\n  %s", what, strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

func actionLines(d plan.Decision) (lines []string) {
	for _, a := range d.Actions {
		words := []string{string(a.Kind), a.Member.Name, a.Pool, a.Gate, a.Channel}
		if a.Kind != plan.AgreeGate {
			words = append(words, a.Version.String())
		}
		if a.Kind.Books() && a.Kind != plan.UpgradeAddon {
			words = append(words, a.At.Format(time.RFC3339))
		}
		lines = append(lines, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return lines
}

func holdLines(s plan.Standing) (lines []string) {
	for _, h := range s.Holds {
		line := string(h.Reason) + ": " + h.Message()
		if !h.Until.IsZero() {
			line += ", until " + plan.When(h.Until)
		}
		lines = append(lines, line)
	}
	return lines
}

func readCase(t testing.TB, file string) (c planCase) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	node, err := yaml11.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	if problems := yaml11.Decode(node, &c, yaml11.Options{File: file, Strict: true}); len(problems) > 0 {
		t.Fatal(problems.Text())
	}
	return c
}

func prefixed(short map[string]string) map[string]string {
	labels := map[string]string{}
	for key, value := range short {
		labels[rollout.LabelPrefix+key] = value
	}
	return labels
}

func history(t testing.TB, data any) (h plan.History) {
	t.Helper()
	text, err := json.Marshal(data)
	if err := errors.Join(err, json.Unmarshal(text, &h)); err != nil {
		t.Fatal(err)
	}
	return h
}

func (c planCase) rollout(t testing.TB) *plan.Rollout {
	t.Helper()
	settings := desired.ParseOrgLabels("shop", prefixed(c.Settings))
	if settings.Problems.Failed() {
		t.Fatal(settings.Problems.Text())
	}
	r := &plan.Rollout{ID: plan.ID{Kind: plan.ByLabels}, Settings: settings.Settings}
	var gates []plan.Gate
	if c.Addon != "" {
		r.ID = plan.ID{Kind: plan.Addons, Addon: c.Addon}
	}
	for _, g := range c.Gates {
		gates = append(gates, plan.Gate{ID: g.ID, Label: g.Label, Minor: g.Minor, STSOnly: g.STSOnly, Conditional: g.Conditional})
	}
	for _, name := range slices.Sorted(maps.Keys(c.Publishers)) {
		r.Publishers = append(r.Publishers, plan.Publisher{Name: name, History: plan.Known(history(t, c.Publishers[name]))})
	}
	for _, cluster := range c.Clusters {
		m := cluster.member(r.Settings)
		m.Traits, m.Gates = ocm.Traits(m.Hosted), plan.Known(ocm.GatesFor(gates, cluster.STS))
		if c.Addon != "" {
			m.Traits = addon.Traits(c.Addon, "v2")
		}
		r.Members = append(r.Members, m)
	}
	r.History = history(t, c.History).Advance(r.Members, c.Now)
	return r
}

func (c caseCluster) member(settings plan.Settings) *plan.Member {
	policy, mistakes := desired.NewParser().ClusterPolicy(c.Name, prefixed(c.Policy), settings)
	policy.GateApprovals = desired.GateApprovals(nil, prefixed(c.Policy), nil)
	m := &plan.Member{
		Identity: plan.Identity{ID: c.Name, Name: c.Name}, Policy: policy, Invalid: mistakes.Errors().Text(), Broken: c.Broken, Unhealthy: c.Unhealthy,
		Hosted: c.Hosted, Version: c.Version, Available: slices.SortedFunc(slices.Values(c.Available), version.Version.Compare),
		Channel: c.Channel, Channels: plan.Known(c.Channels), Agreed: plan.Known(c.Agreed),
		Pools: plan.Known([]plan.Pool{}), Upgrades: plan.Known([]plan.Upgrade{}),
	}
	for _, id := range slices.Sorted(maps.Keys(c.Pools)) {
		m.Pools.Value = append(m.Pools.Value, plan.Pool{ID: id, Version: c.Pools[id], Available: []version.Version{c.Version}})
	}
	for _, u := range c.Upgrades {
		m.Upgrades.Value = append(m.Upgrades.Value, plan.Upgrade{ID: "u-" + c.Name + u.Pool, Pool: u.Pool, Version: u.Version, State: u.State, Phase: plan.PhaseOf(u.State), Automatic: u.Automatic})
	}
	switch outage := errors.New("OCM answered 502"); c.Unread {
	case "pools":
		m.Pools = plan.FactOf[[]plan.Pool](nil, outage)
	case "upgrades":
		m.Upgrades = plan.FactOf[[]plan.Upgrade](nil, outage)
	}
	return m
}

func TestNothingIsBookedBeforeThePeersAreRead(t *testing.T) {
	c := readCase(t, "testdata/cases/limit-rounds-down-to-even.yml")
	rollout := c.rollout(t)
	peer := rollout.Members[4]
	peer.Upgrades = plan.Fact[[]plan.Upgrade]{}
	d := plan.Decide(rollout, c.Now)
	if want := []plan.Need{{Member: peer, Topic: plan.NeedUpgrades}}; len(d.Actions) > 0 || !slices.Equal(d.Needs, want) {
		t.Errorf("got actions %v and needs %v, want only the peer's upgrades asked for", actionLines(d), d.Needs)
	}
}
