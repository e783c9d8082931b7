package desired

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	kubelabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"drover/internal/data/appinterface"
	"drover/internal/data/clusterfile"
	"drover/internal/data/secret"
	"drover/internal/lib/problem"
	"drover/internal/lib/version"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/rollout"
)

// Entry is one item of a fleet's clusters. Unless it has problems, exactly one of OCM, OpenShift and ClusterAPI is set.
type Entry struct {
	// FileCluster has a made-up name for a ClusterAPI entry, which stands for its clusters while they cannot be listed.
	FileCluster
	// Key tells the entry from the fleet's others, from pass to pass.
	Key string
	// OCM is the organization that has a cluster of the entry's name.
	OCM        *Org
	OpenShift  *Access
	ClusterAPI *ClusterAPI
	// SelfManaged is set for an openshift entry, even where a mistake leaves it without access.
	SelfManaged bool
}

// Access says how to reach a Kubernetes API. Exactly one of Kubeconfig, Secret, Cluster and InCluster is set.
type Access struct {
	// Kubeconfig is a path as it was written, and Context is empty for the kubeconfig's current one.
	Kubeconfig, Context string
	// Secret holds a kubeconfig.
	Secret    *secret.Ref
	Cluster   *clusterfile.Cluster
	InCluster bool
}

// String says where the access leads, without a secret.
func (a Access) String() string {
	var where string
	switch {
	case a.InCluster:
		return "the pod's own cluster"
	case a.Cluster != nil:
		return "cluster " + a.Cluster.Name
	case a.Secret != nil:
		where = a.Secret.Name()
		if a.Secret.Field != "" {
			where += fmt.Sprintf(", field %q", a.Secret.Field)
		}
	default:
		where = a.Kubeconfig
	}
	if a.Context != "" {
		where += ", context " + a.Context
	}
	return where
}

// ClusterAPI is the Clusters of a management cluster that a namespace and a selector match.
type ClusterAPI struct {
	Access
	Namespace, Selector string
	// Mistaken is set where these have a mistake, and so could match other clusters than were meant.
	Mistaken bool
	// Versions are on offer where the ClusterClass lists none, oldest first.
	Versions []version.Version
	// VersionFile is a path in the data repository, with {namespace} and {name} to be filled in.
	VersionFile string
	// FleetFile is the datafile that has the entry.
	FleetFile *appinterface.Doc
}

// Manifest returns the VersionFile of one Cluster.
func (c *ClusterAPI) Manifest(namespace, name string) string {
	return strings.NewReplacer("{namespace}", namespace, "{name}", name).Replace(c.VersionFile)
}

// EditsManifests reports whether any fleet has an entry with a VersionFile.
func (f *Fleet) EditsManifests() bool {
	return slices.ContainsFunc(f.Orgs, func(org *Org) bool {
		return slices.ContainsFunc(org.Entries, func(e *Entry) bool { return e.ClusterAPI != nil && e.ClusterAPI.VersionFile != "" })
	})
}

type accessFile struct {
	Kubeconfig text              `yaml:"kubeconfig"`
	Context    string            `yaml:"context"`
	Secret     secretField       `yaml:"kubeconfigSecret"`
	Cluster    appinterface.Link `yaml:"cluster"`
	InCluster  bool              `yaml:"inCluster"`
}

type clusterAPIFile struct {
	accessFile
	Namespace   text `yaml:"namespace"`
	Selector    text `yaml:"selector"`
	VersionFile text `yaml:"versionFile"`
}

type entryFile struct {
	Name        text                           `yaml:"name"`
	OCM         appinterface.Link              `yaml:"ocm"`
	OpenShift   yaml11.Located[accessFile]     `yaml:"openshift"`
	ClusterAPI  yaml11.Located[clusterAPIFile] `yaml:"clusterApi"`
	Versions    []text                         `yaml:"versions"`
	VersionFile text                           `yaml:"versionFile"`
	Policy      yaml11.Located[policyFile]     `yaml:"upgradePolicy,required"`
}

var accessFields = []string{"kubeconfig", "context", "kubeconfigSecret", "cluster", "inCluster"}

// readEntry returns nil, and tells the fleet's report, where it is not known which clusters the entry is for.
func (l *fleetLoader) readEntry(fleet *report, item yaml11.Isolated[entryFile], node *yaml11.Node) *Entry {
	f := item.Value
	e := &Entry{FileCluster: FileCluster{Name: strings.TrimSpace(f.Name.Value), Pos: item.Pos}}
	at := origin{item.Pos, "clusters"}
	kinds := slices.DeleteFunc([]string{"ocm", "openshift", "clusterApi"}, func(key string) bool { return node.Get(key).IsNull() })
	switch {
	case len(kinds) != 1:
		l.checkKeys(fleet, node, "name", "ocm", "openshift", "clusterApi", "versions", "versionFile", "upgradePolicy")
		fleet.fail(at, "an entry needs exactly one of ocm, openshift and clusterApi")
		return nil
	case kinds[0] == "clusterApi":
		e.Name = cmp.Or(e.Name, cmp.Or(strings.TrimSpace(f.ClusterAPI.Value.Namespace.Value), "*")+"/*")
	case e.Name == "":
		l.checkKeys(fleet, node, "name", kinds[0], "upgradePolicy")
		fleet.fail(at, "a cluster needs a name")
		return nil
	}

	r := &report{subject: "cluster " + e.Name}
	r.adopt(item.Problems)
	e.Key = e.Name
	switch kinds[0] {
	case "ocm":
		l.checkKeys(r, node, "name", "ocm", "upgradePolicy")
		e.OCM = l.orgOf(r, "ocm", f.OCM)
	case "openshift":
		l.checkKeys(r, node, "name", "openshift", "upgradePolicy")
		e.OpenShift, e.SelfManaged = l.readOpenShift(r, f, node.Get("openshift")), true
	default:
		l.checkKeys(r, node, "name", "clusterApi", "versions", "versionFile", "upgradePolicy")
		e.ClusterAPI = l.readClusterAPI(r, f, node.Get("clusterApi"))
		e.Key = fmt.Sprintf("%s, namespace %q, selector %q", e.ClusterAPI.Access, e.ClusterAPI.Namespace, e.ClusterAPI.Selector)
	}
	e.Policy = l.parser.entryPolicy(r, item.Pos.File, f.Policy.Value, node.Get("upgradePolicy"), l.fleet.Settings)
	e.Problems = r.problems
	return e
}

// refuseBlanks keeps a field that a template has left empty from reaching other clusters than were meant.
func (l *fleetLoader) refuseBlanks(r *report, n *yaml11.Node, keys ...string) {
	for _, key := range keys {
		entry, written := n.Entry(key)
		if written && (entry.Value.IsNull() || entry.Value.IsScalar() && strings.TrimSpace(entry.Value.Text) == "") {
			r.fail(origin{problem.Pos{File: l.doc.File, Line: entry.Line}, key}, "is blank; give it a value, or remove it")
		}
	}
}

// nests reports a list or mapping where text belongs. Decoding names that mistake, and leaves the field as if it were not set.
func nests(n *yaml11.Node, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return !n.Get(key).IsNull() && !n.Get(key).IsScalar() })
}

func (l *fleetLoader) readAccess(r *report, at origin, f accessFile) Access {
	a := Access{Kubeconfig: strings.TrimSpace(f.Kubeconfig.Value), Context: strings.TrimSpace(f.Context), InCluster: f.InCluster}
	if f.Secret.Set {
		a.Secret = new(secretRef(r, "kubeconfigSecret", f.Secret))
	}
	if doc := f.Cluster.Doc; doc != nil {
		a.Cluster = &clusterfile.Cluster{}
		if doc.Schema != clusterfile.Schema {
			r.fail(origin{f.Cluster.Pos, "cluster"}, "needs a $ref to a file with the schema %s", clusterfile.Schema)
		}
		r.adopt(l.tree.Decode(doc, a.Cluster))
	}

	ways := slices.DeleteFunc([]bool{a.Kubeconfig != "", a.Secret != nil, a.Cluster != nil, a.InCluster}, func(set bool) bool { return !set })
	switch {
	case len(ways) != 1 && !r.problems.Failed():
		r.fail(at, "needs exactly one of kubeconfig, kubeconfigSecret, cluster and inCluster")
	case a.Context != "" && (a.Cluster != nil || a.InCluster):
		r.fail(at, "context goes with kubeconfig or kubeconfigSecret")
	}
	if a.Kubeconfig != "" && !l.doc.Local {
		r.fail(origin{f.Kubeconfig.Pos, "kubeconfig"}, "a path is refused where the data comes from a server or a bundle; use kubeconfigSecret")
		// Even to read an invalid entry's clusters would run the file's plugin.
		a.Kubeconfig = ""
	}
	return a
}

// readOpenShift returns nil for an access with a mistake, which could lead to another cluster or to a file that is refused.
func (l *fleetLoader) readOpenShift(r *report, f entryFile, node *yaml11.Node) *Access {
	own := &report{subject: r.subject}
	l.checkKeys(own, node, accessFields...)
	l.refuseBlanks(own, node, "context")
	access := l.readAccess(own, origin{f.OpenShift.Pos, "openshift"}, f.OpenShift.Value)
	r.problems = append(r.problems, own.problems...)
	if own.problems.Failed() || nests(node, "context") {
		return nil
	}
	return &access
}

func (l *fleetLoader) readClusterAPI(r *report, f entryFile, node *yaml11.Node) *ClusterAPI {
	written, own := f.ClusterAPI.Value, &report{subject: r.subject}
	l.checkKeys(own, node, append(slices.Clone(accessFields), "namespace", "selector", "versionFile")...)
	l.refuseBlanks(own, node, "context", "namespace", "selector")
	c := &ClusterAPI{
		Access:    l.readAccess(own, origin{f.ClusterAPI.Pos, "clusterApi"}, written.accessFile),
		Namespace: strings.TrimSpace(written.Namespace.Value), Selector: strings.TrimSpace(written.Selector.Value), FleetFile: l.doc,
	}
	if c.Namespace != "" && len(validation.IsDNS1123Label(c.Namespace)) > 0 {
		own.fail(origin{written.Namespace.Pos, "namespace"}, "%q is not the name of one namespace", c.Namespace)
	}
	if _, err := kubelabels.Parse(c.Selector); err != nil {
		own.fail(origin{written.Selector.Pos, "selector"}, "%q is not a label selector, such as env=prod", c.Selector)
	}
	c.Mistaken = own.problems.Failed() || nests(node, "context", "namespace", "selector")
	r.problems = append(r.problems, own.problems...)

	for _, item := range f.Versions {
		v, err := version.Parse(strings.TrimPrefix(strings.TrimSpace(item.Value), "v"))
		if err != nil {
			r.fail(origin{item.Pos, "versions"}, "%q is not a whole version, such as 1.33.4", item.Value)
			continue
		}
		c.Versions = append(c.Versions, v)
	}
	slices.SortFunc(c.Versions, version.Version.Compare)

	file := f.VersionFile
	if !file.Set {
		file = written.VersionFile
	}
	c.VersionFile = strings.TrimSpace(file.Value)
	filled := strings.TrimPrefix(c.Manifest("n", "n"), "/")
	if file.Set && (!fs.ValidPath(filled) || strings.ContainsAny(filled, "{}")) {
		r.fail(origin{file.Pos, "versionFile"}, "%q is not a path within the data repository, with no placeholders but {namespace} and {name}", file.Value)
	}
	return c
}

// entryPolicy reads the policy of a fleet's entry. This is drover's own format, so an unknown field is an error.
func (p *Parser) entryPolicy(r *report, file string, f policyFile, written *yaml11.Node, settings rollout.Settings) rollout.Policy {
	policy := p.filePolicy(r, f)
	f.checkSector(r, settings)
	fields := &report{subject: r.subject}
	sectorLost := checkFields(fields, file, written)
	for _, mistake := range fields.problems {
		mistake.Message, mistake.Warning = strings.Replace(mistake.Message, "is ignored", "does nothing", 1), false
		r.problems = append(r.problems, mistake)
	}
	conditions := written.Get("conditions")
	policy.SectorUnknown = policy.Sector == "" && (sectorLost || conditions.IsNull() || r.problems.Failed() && !conditions.Get("sector").IsNull())
	return policy
}

// Annotated returns an entry's policy with the fields that a cluster's annotations replace. They have the names of OCM's labels.
func (p *Parser) Annotated(policy rollout.Policy, cluster string, annotations map[string]string, settings rollout.Settings) (rollout.Policy, problem.List) {
	if !HasPolicy(annotations) {
		return policy, nil
	}
	// The entry has the required fields, so any valid value will do for those that are not replaced.
	complete := map[string]string{rollout.LabelWorkloads: "any", rollout.LabelSchedule: "@daily", rollout.LabelSoakDays: "0"}
	maps.Copy(complete, annotations)
	p.takesV = true
	own, problems := p.ClusterPolicy(cluster, complete, settings)
	for i := range problems {
		problems[i].Message = strings.Replace(problems[i].Message, "label", "annotation", 2)
	}

	for key := range annotations {
		switch key {
		case rollout.LabelWorkloads:
			policy.Workloads = own.Workloads
		case rollout.LabelSchedule:
			policy.Schedule = own.Schedule
		case rollout.LabelSoakDays:
			policy.SoakDays = own.SoakDays
		case rollout.LabelSector:
			policy.Sector = own.Sector
		case rollout.LabelMutexes:
			policy.Mutexes = own.Mutexes
		case rollout.LabelBlockedVersions:
			policy.Blocked = own.Blocked
		}
	}
	policy.SectorUnknown = policy.SectorUnknown || own.SectorUnknown
	return policy, problems
}
