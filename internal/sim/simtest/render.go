package simtest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"drover/internal/data/secret"
	"drover/internal/sim/ocmsim"
)

const (
	labelPrefix = "sre-capabilities.aus."
	// The addresses are never dialled: the simulator's transport answers in process.
	address        = "http://127.0.0.1:1"
	kubeAddress    = "https://127.0.0.1:1"
	kubeconfigName = "kubeconfig"
	// Password is that of every simulated account.
	Password = "simulated"
)

// object is a part of a datafile.
type object = map[string]any

// secrets gives every reference the one password of all simulated accounts.
type secrets struct{}

func (secrets) Read(context.Context, secret.Ref) (string, error) { return Password, nil }

func (secrets) ReadAll(context.Context, secret.Ref) (map[string]string, error) {
	return map[string]string{"secret": Password}, nil
}

// fleet is the scenario as the simulator takes it.
func (s *Scenario) fleet() ocmsim.Fleet {
	f := ocmsim.Fleet{
		Start: s.Start, Seed: s.Seed, Releases: s.Releases, Addons: s.AddonReleases, Gates: s.Gates, Failures: s.Failures,
		Accounts: []ocmsim.Account{{ClientID: "telemeter", AccessToken: Password, Read: []string{"*"}}},
	}
	writes := map[string][]string{}
	for _, meant := range s.Orgs {
		o := s.asWritten(meant, s.Start)
		o.addKubeClusters(&f)
		org := ocmsim.Organization{ID: o.ocmID(), Name: o.ocmID()}
		for _, c := range o.clustersOf("") {
			cluster := c.Cluster
			if !o.ByFile {
				cluster.Labels = c.labels()
			}
			org.Clusters = append(org.Clusters, cluster)
		}
		if !o.ByFile {
			org.Labels = o.labels(s.inheritors(o))
		}
		f.Organizations = append(f.Organizations, org)
		if o.OwnLogin {
			f.Accounts = append(f.Accounts, ocmsim.Account{ClientID: o.Writer(), ClientSecret: Password, Organization: org.ID})
			writes[o.Env] = slices.Clip(writes[o.Env])
		} else {
			writes[o.Env] = append(writes[o.Env], org.ID)
		}
	}
	for env, ids := range writes {
		f.Accounts = append(f.Accounts, ocmsim.Account{ClientID: "env-" + env, ClientSecret: Password, Read: []string{"*"}, Write: ids})
	}
	return f
}

func (s *Scenario) inheritors(publisher *Org) (ids []string) {
	for _, o := range s.Orgs {
		if slices.Contains(o.Inherits, publisher.ID) {
			ids = append(ids, o.ID)
		}
	}
	return ids
}

type labels map[string]string

func (l labels) set(key string, items ...string) {
	if value := strings.Join(items, ","); value != "" {
		l[labelPrefix+key] = value
	}
}

func (o *Org) labels(inheritors []string) labels {
	l := labels{}
	l.set("blocked-versions", o.Blocked...)
	l.set("version-data.inherit", o.Inherits...)
	l.set("version-data.publish", inheritors...)
	for _, s := range o.Sectors {
		l.set("sector-deps."+s.Name, s.After...)
		l.set("sector-max-parallel-upgrades."+s.Name, s.limit())
	}
	return l
}

func (c *Cluster) labels() labels {
	l := labels{}
	l.set("workloads", c.Workloads...)
	l.set("schedule", c.cron())
	l.set("soak-days", strconv.Itoa(c.SoakDays))
	l.set("sector", c.Sector)
	l.set("mutexes", c.Mutexes...)
	l.set("blocked-versions", c.Blocked...)
	l.set("version-gate-approvals", c.Approves...)
	return l
}

func (c *Cluster) cron() string {
	if c.Invalid {
		return "on Mondays"
	}
	return c.Schedule.String()
}

func (s Sector) limit() string {
	switch {
	case s.Limit == 0:
		return ""
	case s.Percent:
		return strconv.Itoa(s.Limit) + "%"
	}
	return strconv.Itoa(s.Limit)
}

// writeFiles writes the scenario's datafiles into a folder, with the slips of that time.
func (s *Scenario) writeFiles(dir string, at time.Time) error {
	files := map[string]object{"telemeter": {
		"$schema": "/dependencies/prometheus-instance-1.yml", "baseUrl": address,
		"auth": object{"provider": "bearer", "token": object{"path": "telemeter", "field": "secret"}},
	}}
	for _, o := range s.Orgs {
		env := o.Env
		if s.slipping(RenamedEnv, at) {
			env = rename(env)
		}
		written := s.asWritten(o, at)
		files[o.ocmID()] = written.file(s.inheritors(o))
		if o.Fleet {
			files[o.ID] = written.fleetFile(filepath.Join(dir, kubeconfigName), s.kubeVersions(at))
		}
		files["env-"+o.Env] = withLogin("env-"+o.Env, object{
			"$schema": "/openshift/openshift-cluster-manager-environment-1.yml", "name": env, "url": address, "telemeter": ref("telemeter"),
			// So that both add-on APIs are used.
			"labels": object{"feature_flag_addon_service_version": map[bool]string{true: "v1", false: "v2"}[o.Env == "stage"]},
		})
	}
	files["rules"] = object{"$schema": "/drover/rollout-rules-1.yml", "rules": append(each(s.Brakes, Brakes.entry), s.targetRules(at)...)}
	for name, file := range files {
		text, err := json.MarshalIndent(file, "", " ")
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name+".json"), text, 0o600); err != nil {
			return err
		}
	}
	switch rules := filepath.Join(dir, "rules.json"); {
	case s.slipping(MissingRules, at):
		return os.Remove(rules)
	case s.slipping(EmptyRules, at):
		return os.Truncate(rules, 0)
	}
	return nil
}

// mend brings the simulator's labels and states from one time's slips to another's.
func (s *Scenario) mend(sim *ocmsim.Sim, from, to time.Time) error {
	var errs []error
	for _, o := range s.Orgs {
		relabel := func(owner string, before, after labels) {
			for key, value := range after {
				if !o.ByFile && before[key] != value {
					errs = append(errs, sim.SetLabel(owner, key, value))
				}
			}
		}
		before, after := s.asWritten(o, from), s.asWritten(o, to)
		relabel(o.ID, before.labels(nil), after.labels(nil))
		for i, c := range after.Clusters {
			relabel(c.Name, before.Clusters[i].labels(), c.labels())
			if c.State != before.Clusters[i].State {
				errs = append(errs, sim.SetState(c.Name, cmp.Or(c.State, "ready")))
			}
		}
	}
	return errors.Join(errs...)
}

func ref(name string) object { return object{"$ref": "/" + name + ".json"} }

func each[T any](items []T, render func(T) object) []object {
	all := []object{}
	for _, item := range items {
		all = append(all, render(item))
	}
	return all
}

func withLogin(clientID string, file object) object {
	file["accessTokenClientId"], file["accessTokenUrl"] = clientID, address+"/token"
	file["accessTokenClientSecret"] = object{"path": clientID, "field": "secret"}
	return file
}

func (o *Org) file(inheritors []string) object {
	f := object{"$schema": "/openshift/openshift-cluster-manager-1.yml", "name": o.ocmID(), "orgId": o.ocmID(), "environment": ref("env-" + o.Env)}
	if o.OwnLogin {
		withLogin(o.Writer(), f)
	}
	if o.Checked {
		f["ausClusterHealthChecks"] = []object{{"provider": "telemeter", "enforced": o.Enforced}}
	}
	if o.ByFile && !o.Fleet {
		f["addonManagedUpgrades"], f["blockedVersions"] = o.Addons, o.Blocked
		f["inheritVersionData"], f["publishVersionData"] = each(o.Inherits, ref), each(inheritors, ref)
		f["sectors"], f["upgradePolicyClusters"] = each(o.Sectors, Sector.entry), each(o.Clusters, (*Cluster).entry)
	}
	return f
}

func (s Sector) entry() object {
	entry := object{"name": s.Name, "dependencies": each(s.After, func(name string) object { return object{"name": name} })}
	if s.Limit > 0 {
		entry["maxParallelUpgrades"] = s.limit()
	}
	return entry
}

func (c *Cluster) entry() object {
	conditions := object{"soakDays": c.SoakDays, "mutexes": c.Mutexes, "blockedVersions": c.Blocked}
	if c.Sector != "" {
		conditions["sector"] = c.Sector
	}
	return object{"name": c.listedName(), "upgradePolicy": object{
		"workloads": c.Workloads, "schedule": c.cron(), "versionGateApprovals": c.Approves, "conditions": conditions,
	}}
}
