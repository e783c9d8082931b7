// Package manifest is what drover knows about Kubernetes objects of any kind. All of it is pure.
package manifest

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Object is one as JSON has it. Its shape depends on its kind.
type Object map[string]any

// Get returns the value at a path, or nil.
func Get(v any, path ...string) any {
	if o, ok := v.(Object); ok {
		v = map[string]any(o)
	}
	for _, key := range path {
		m, _ := v.(map[string]any)
		v = m[key]
	}
	return v
}

func textAt(v any, path ...string) string {
	text, _ := Get(v, path...).(string)
	return text
}

func mapAt(v any, path ...string) map[string]any {
	m, _ := Get(v, path...).(map[string]any)
	return m
}

func listAt(v any, path ...string) []any {
	list, _ := Get(v, path...).([]any)
	return list
}

func intAt(v any, path ...string) int64 {
	n, _ := Get(v, path...).(int64)
	return n
}

// Kind returns its kind.
func (o Object) Kind() string { return textAt(o, "kind") }

// APIVersion returns its group and version.
func (o Object) APIVersion() string { return textAt(o, "apiVersion") }

// Group is empty for the core API.
func (o Object) Group() string {
	if group, _, ok := strings.Cut(o.APIVersion(), "/"); ok {
		return group
	}
	return ""
}

// Name returns its name.
func (o Object) Name() string { return o.Meta("name") }

// Meta returns a text of its metadata.
func (o Object) Meta(key string) string { return textAt(o, "metadata", key) }

// Annotation returns one, or "".
func (o Object) Annotation(key string) string { return textAt(o, "metadata", "annotations", key) }

// Ref names it within its namespace.
func (o Object) Ref() string { return o.Kind() + "/" + o.Name() }

// Is reports whether it is of the core API and of this kind.
func (o Object) Is(kind string) bool { return o.Group() == "" && o.Kind() == kind }

// Set puts a value at a path, and makes the mappings on the way.
func (o Object) Set(value any, path ...string) {
	m := map[string]any(o)
	for _, key := range path[:len(path)-1] {
		inner, ok := m[key].(map[string]any)
		if !ok {
			inner = map[string]any{}
			m[key] = inner
		}
		m = inner
	}
	m[path[len(path)-1]] = value
}

// Copy shares nothing with the object.
func (o Object) Copy() Object {
	m, _ := clone(map[string]any(o)).(map[string]any)
	return m
}

func clone(v any) any {
	switch v := v.(type) {
	case map[string]any:
		m := make(map[string]any, len(v))
		for key, value := range v {
			m[key] = clone(value)
		}
		return m
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = clone(item)
		}
		return list
	}
	return v
}

// FoldStringData moves a Secret's stringData into its data, as the server does.
func (o Object) FoldStringData() {
	if o.Kind() != "Secret" {
		return
	}
	for key, value := range mapAt(o, "stringData") {
		if text, ok := value.(string); ok {
			value = base64.StdEncoding.EncodeToString([]byte(text))
		}
		o.Set(value, "data", key)
	}
	delete(o, "stringData")
}

// HasKey reports whether a Secret or ConfigMap has a key.
func (o Object) HasKey(key string) bool {
	return Get(o, "data", key) != nil || Get(o, "stringData", key) != nil || Get(o, "binaryData", key) != nil
}

// OwnedBy reports whether it names the other among its owners.
func (o Object) OwnedBy(owner Object) bool {
	return slices.ContainsFunc(listAt(o, "metadata", "ownerReferences"), func(ref any) bool { return textAt(ref, "uid") == owner.Meta("uid") })
}

// Definition is the kind that a CustomResourceDefinition defines.
type Definition struct {
	Group, Kind, Plural string
	Namespaced          bool
	// Versions are those that are served.
	Versions []string
}

// Defines returns the zero value for any other object.
func (o Object) Defines() (d Definition) {
	if o.Kind() != "CustomResourceDefinition" {
		return d
	}
	spec := Get(o, "spec")
	d.Group, d.Kind, d.Plural = textAt(spec, "group"), textAt(spec, "names", "kind"), textAt(spec, "names", "plural")
	d.Namespaced = textAt(spec, "scope") == "Namespaced"
	for _, version := range listAt(spec, "versions") {
		if Get(version, "served") == true {
			d.Versions = append(d.Versions, textAt(version, "name"))
		}
	}
	return d
}

// ClaimSizes returns the storage that each of a StatefulSet's claim templates asks for, by name.
func (o Object) ClaimSizes() map[string]resource.Quantity {
	sizes := map[string]resource.Quantity{}
	for _, claim := range listAt(o, "spec", "volumeClaimTemplates") {
		sizes[Object(mapAt(claim)).Name()] = Object(mapAt(claim)).Storage()
	}
	return sizes
}

// Storage returns what a PersistentVolumeClaim asks for, or zero if that is no quantity.
func (o Object) Storage() resource.Quantity {
	size, _ := resource.ParseQuantity(fmt.Sprint(Get(o, "spec", "resources", "requests", "storage")))
	return size
}
