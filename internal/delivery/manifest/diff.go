package manifest

import (
	"bytes"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/json"

	"drover/internal/lib/yamledit"
)

// LastApplied returns what kubectl or drover applied last, or nil.
func (o Object) LastApplied() Object {
	var last map[string]any
	if json.Unmarshal([]byte(o.Annotation(LastAppliedKey)), &last) != nil {
		return nil
	}
	Object(last).FoldStringData()
	return last
}

// YAML returns the object as people read it.
func (o Object) YAML() []byte {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	_ = encoder.Encode(map[string]any(o)) // Plain data in memory cannot fail.
	return text.Bytes()
}

// Diff shows what applying changes, in the fields that are wanted or were applied last. live may be nil.
func Diff(live, wanted Object, mask *Mask) string {
	after := wanted.plain()
	if live == nil {
		return yamledit.Diff(wanted.Ref(), nil, mask.Object(after).YAML())
	}
	d := differ{mask: mask, secret: wanted.Kind() == "Secret", hideOld: mask.mayBeIn(live)}
	before, shown := d.align(map[string]any(live.plain()), map[string]any(after), map[string]any(live.LastApplied().plain()), "", "")
	return yamledit.Diff(wanted.Ref(), Object(mapAt(before)).YAML(), Object(mapAt(shown)).YAML())
}

// plain is a copy without the bookkeeping.
func (o Object) plain() Object {
	p := o.Copy()
	p.FoldStringData()
	delete(p, "status")
	drop(mapAt(p, "metadata"), "namespace", "creationTimestamp")
	annotations := mapAt(p, "metadata", "annotations")
	drop(annotations, IntegrationKey, VersionKey, CallerKey, UpdateKey, SumKey, LastAppliedKey, SecretsKey, TargetKey)
	if len(annotations) == 0 {
		drop(mapAt(p, "metadata"), "annotations")
	}
	return p
}

type differ struct {
	mask   *Mask
	secret bool
	// hideOld is set where the live object may hold a secret that has since been changed or removed.
	hideOld bool
}

// align returns both sides as they are shown. The old value of a field that holds a secret is one too.
func (d differ) align(live, wanted, last any, key, parent string) (before, after any) {
	switch have := live.(type) {
	case map[string]any:
		if want, ok := wanted.(map[string]any); ok || wanted == nil {
			return d.alignMaps(have, want, mapAt(last), key)
		}
	case []any:
		if want, ok := wanted.([]any); ok || wanted == nil {
			return d.alignLists(have, want, listAt(last), key)
		}
	}
	hide := d.mask.leaf
	if d.secret && (parent == "data" || key == "data") {
		hide = func(any) any { return Hidden }
	}
	if live != nil {
		before = rewrite(live, hide)
	}
	if wanted != nil {
		after = rewrite(wanted, hide)
	}
	switch {
	case wanted != nil && covers(live, wanted, key, parent):
		return after, after
	case live != nil && (!reflect.DeepEqual(after, wanted) || d.hideOld && !structural(live, key, parent)):
		return "(hidden, old value)", after
	}
	return before, after
}

func (d differ) alignMaps(live, wanted, last map[string]any, key string) (before, after any) {
	old, changed := map[string]any{}, map[string]any{}
	for _, fields := range []map[string]any{last, wanted} {
		for name := range fields {
			b, a := d.align(live[name], wanted[name], last[name], name, key)
			if b != nil {
				old[d.mask.Text(name)] = b
			}
			if a != nil {
				changed[d.mask.Text(name)] = a
			}
		}
	}
	if wanted == nil {
		return old, nil
	}
	return old, changed
}

func (d differ) alignLists(live, wanted, last []any, key string) (before, after any) {
	// An item's counterpart has its name or, without names, its place.
	find := func(list []any, i int, item any) int {
		if name := textAt(item, "name"); name != "" && key != "volumeMounts" {
			return slices.IndexFunc(list, func(other any) bool { return textAt(other, "name") == name })
		}
		if i < len(list) {
			return i
		}
		return -1
	}
	old, changed := []any{}, make([]any, len(wanted))
	for i, item := range wanted {
		_, changed[i] = d.align(nil, item, nil, key, "")
	}
	for i, item := range live {
		var want any
		applied := item
		if j := find(last, i, item); j >= 0 {
			applied = last[j]
		}
		j := find(wanted, i, item)
		if j >= 0 {
			want = wanted[j]
			if find(last, i, item) < 0 {
				applied = nil
			}
		} else if mergesByKey(key) && find(last, i, item) < 0 {
			continue
		}
		b, a := d.align(item, want, applied, key, "")
		old = append(old, b)
		if j >= 0 {
			changed[j] = a
		}
	}
	if wanted == nil {
		return old, nil
	}
	return old, changed
}
