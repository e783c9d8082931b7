package capi

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Names from Cluster API's own types.
const (
	group = "cluster.x-k8s.io"

	clusterNameLabel  = "cluster.x-k8s.io/cluster-name"
	controlPlaneLabel = "cluster.x-k8s.io/control-plane"
	ownedLabel        = "topology.cluster.x-k8s.io/owned"
	pausedAnnotation  = "cluster.x-k8s.io/paused"

	topologyReconciled = "TopologyReconciled"
	rollingOut         = "RollingOut"
	available          = "Available"

	isTrue, isFalse = "True", "False"
)

// apiVersions are those that can be read, the preferred first.
var apiVersions = []string{"v1beta2", "v1beta1"}

// key names an object of a known kind.
type key struct{ namespace, name string }

func (k key) String() string { return k.namespace + "/" + k.name }

type metadata struct {
	Namespace, Name     string
	Labels, Annotations map[string]string
}

func (m metadata) key() key { return key{m.Namespace, m.Name} }

// object is what drover reads of a Cluster, in either API version.
type object struct {
	APIVersion string
	Metadata   struct {
		metadata
		UID, ResourceVersion, DeletionTimestamp string
		Generation                              int64
		ManagedFields                           []fieldOwner
	}
	Spec struct {
		Paused          bool
		Topology        *topology
		ControlPlaneRef struct{ APIGroup, APIVersion, Kind, Name string }
	}
	Status struct {
		status
		Initialization struct{ ControlPlaneInitialized bool }
		// V1Beta2 is where v1beta1 keeps the status that v1beta2 has at its top.
		V1Beta2 status
	}
}

type topology struct {
	Version  string
	ClassRef struct{ Namespace, Name string }
	// Class and ClassNamespace are v1beta1's ClassRef.
	Class, ClassNamespace string
}

type status struct {
	Conditions            []condition
	ControlPlane, Workers struct{ Versions []struct{ Version string } }
}

type condition struct {
	Type, Status, Reason, Message string
	ObservedGeneration            int64
}

func (o *object) status() *status {
	if o.APIVersion == group+"/v1beta1" {
		return &o.Status.V1Beta2
	}
	return &o.Status.status
}

func (s *status) condition(kind string) condition {
	if i := slices.IndexFunc(s.Conditions, func(c condition) bool { return c.Type == kind }); i >= 0 {
		return s.Conditions[i]
	}
	return condition{}
}

// fresh returns a condition if it is about the present spec, else the zero one. Two controllers write the status, so each condition is judged alone.
func (o *object) fresh(kind string) condition {
	c := o.status().condition(kind)
	if c.ObservedGeneration != o.Metadata.Generation {
		return condition{}
	}
	return c
}

func (o *object) initialized() bool {
	return o.Status.Initialization.ControlPlaneInitialized || o.Status.condition("ControlPlaneInitialized").Status == isTrue
}

func (o *object) paused() bool {
	_, annotated := o.Metadata.Annotations[pausedAnnotation]
	return o.Spec.Paused || annotated
}

// class names the ClusterClass of a Cluster that has a topology.
func (o *object) class() key {
	t := o.Spec.Topology
	return key{cmp.Or(t.ClassRef.Namespace, t.ClassNamespace, o.Metadata.Namespace), cmp.Or(t.ClassRef.Name, t.Class)}
}

// maxQuote bounds the text of one condition, in characters.
const maxQuote = 300

// quote gives, on one line, what those of the conditions say that say anything.
func (o *object) quote(kinds ...string) string {
	var quotes []string
	for _, kind := range kinds {
		text := []rune(oneLine(o.status().condition(kind).Message))
		if len(text) > maxQuote {
			text = append(text[:maxQuote], '…')
		}
		if len(text) > 0 {
			quotes = append(quotes, kind+": "+string(text))
		}
	}
	return strings.Join(quotes, "; ")
}

// oneLine runs a message together, which Cluster API lays out as a list with bullets.
func oneLine(message string) string {
	var text strings.Builder
	for line := range strings.Lines(message) {
		switch {
		case strings.HasSuffix(text.String(), ":"):
			text.WriteString(" ")
		case text.Len() > 0:
			text.WriteString(", ")
		}
		text.WriteString(strings.TrimPrefix(strings.TrimSpace(line), "* "))
		if text.Len() > maxQuote*utf8.UTFMax {
			break
		}
	}
	return text.String()
}
