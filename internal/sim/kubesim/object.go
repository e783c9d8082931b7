// Package kubesim is the small, strict Kubernetes API that simulated clusters share: discovery, GET, paged LIST
// and merge PATCH. It shares no code with drover's client, so that one mistake cannot hide in both.
package kubesim

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"
)

// Type starts every object.
type Type struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
}

// Meta is an object's metadata.
type Meta struct {
	Name              string            `json:"name"`
	Namespace         string            `json:"namespace,omitempty"`
	UID               string            `json:"uid,omitempty"`
	ResourceVersion   string            `json:"resourceVersion,omitempty"`
	Generation        int               `json:"generation,omitempty"`
	DeletionTimestamp string            `json:"deletionTimestamp,omitempty"`
	Labels            map[string]string `json:"labels,omitempty"`
	Annotations       map[string]string `json:"annotations,omitempty"`
	ManagedFields     json.RawMessage   `json:"managedFields,omitempty"`
}

func (m *Meta) key() string { return m.Namespace + "/" + m.Name }

// Object is what a resource holds.
type Object interface {
	Meta() *Meta
	// JSON returns the whole object. The bytes must never change afterwards.
	JSON(Type) []byte
}

// Sort puts objects in the order of a list.
func Sort(objects []Object) []Object {
	slices.SortFunc(objects, func(a, b Object) int { return cmp.Compare(a.Meta().key(), b.Meta().key()) })
	return objects
}

// Plain is an object that is made for one request.
type Plain struct {
	Type
	Metadata Meta              `json:"metadata"`
	Spec     any               `json:"spec,omitempty"`
	Status   any               `json:"status,omitempty"`
	Data     map[string]string `json:"data,omitempty"`
}

// Meta implements Object.
func (p *Plain) Meta() *Meta { return &p.Metadata }

// JSON implements Object.
func (p *Plain) JSON(t Type) []byte {
	p.Type, p.Metadata.ResourceVersion = t, cmp.Or(p.Metadata.ResourceVersion, "1")
	return Encode(p)
}

// Encode returns the JSON of a simulator's own type, which always has one.
func Encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// Stamp writes a time as Kubernetes does.
func Stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// The states of a condition.
const (
	True    = "True"
	False   = "False"
	Unknown = "Unknown"
)

// Is returns the state of a condition that is known.
func Is(holds bool) string {
	if holds {
		return True
	}
	return False
}

// Condition is an entry of status.conditions.
type Condition struct {
	Type               string `json:"type"`
	Status             string `json:"status"`
	Reason             string `json:"reason,omitempty"`
	Message            string `json:"message,omitempty"`
	ObservedGeneration int    `json:"observedGeneration,omitempty"`
	LastTransitionTime string `json:"lastTransitionTime,omitempty"`
}

// Conditions are those of one object.
type Conditions []Condition

// Get returns the condition of a type, or the zero one.
func (all Conditions) Get(kind string) Condition {
	if i := all.index(kind); i >= 0 {
		return all[i]
	}
	return Condition{}
}

// Set adds or replaces a condition. Its time moves only with its status.
func (all *Conditions) Set(now time.Time, c Condition) {
	i := all.index(c.Type)
	if i < 0 {
		i, *all = len(*all), append(*all, Condition{})
	}
	c.LastTransitionTime = (*all)[i].LastTransitionTime
	if (*all)[i].Status != c.Status {
		c.LastTransitionTime = Stamp(now)
	}
	(*all)[i] = c
}

// Remove takes out the condition of a type.
func (all *Conditions) Remove(kind string) {
	*all = slices.DeleteFunc(*all, func(c Condition) bool { return c.Type == kind })
}

func (all Conditions) index(kind string) int {
	return slices.IndexFunc(all, func(c Condition) bool { return c.Type == kind })
}
