package saas

import (
	"maps"
	"slices"
	"strconv"

	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

// The keys that each level of a saas file may have: those of qontract-schemas, whether drover uses them or not, and image.
// A key whose shape is nil holds a scalar, a link, free-form data, or the next level.
var (
	secretKeys          = shape{"path": nil, "field": nil, "version": nil, "format": nil}
	secretParameterKeys = shape{"name": nil, "secret": secretKeys}
	imageKeys           = shape{"org": nil, "name": nil}
	quantityKeys        = shape{"cpu": nil, "memory": nil}

	fileKeys = shape{
		"name": nil, "displayName": nil, "description": nil, "labels": nil, "app": nil, "pipelinesProvider": nil,
		"managedResourceTypes": nil, "managedResourceNames": {"resource": nil, "resourceNames": nil},
		"imagePatterns": nil, "authentication": {"code": secretKeys, "image": secretKeys},
		"parameters": nil, "secretParameters": secretParameterKeys, "allowedSecretParameterPaths": nil,
		"validateTargetsInApp": nil, "validatePlannedData": nil, "timeout": nil, "clusterAdmin": nil,
		"takeover": nil, "deprecated": nil, "compare": nil, "use_channel_in_image_tag": nil, "publishJobLogs": nil,
		"deployResources":                   {"requests": quantityKeys, "limits": quantityKeys},
		"slack":                             {"output": nil, "workspace": nil, "channel": nil, "notifications": {"start": nil}},
		"skipSuccessfulDeployNotifications": nil, "resourceTemplates": nil,
	}

	templateKeys = shape{
		"name": nil, "url": nil, "path": nil, "provider": nil, "hash_length": nil,
		"parameters": nil, "secretParameters": secretParameterKeys, "targets": nil,
	}

	targetKeys = shape{
		"name": nil, "ref": nil, "namespace": nil, "provider": nil, "disable": nil, "delete": nil, "slos": nil,
		"namespaceSelector": {"jsonPathSelectors": {"include": nil, "exclude": nil}},
		"parameters":        nil, "secretParameters": secretParameterKeys,
		"upstream": {"instance": nil, "name": nil}, "image": imageKeys, "images": imageKeys,
		"promotion": {
			"auto": nil, "publish": nil, "subscribe": nil, "soakDays": nil, "schedule": nil, "redeployOnPublisherConfigChange": nil,
			"promotion_data": {"channel": nil, "data": {"type": nil, "parent_saas": nil, "target_config_hash": nil}},
		},
	}
)

// slips are the mistakes that decoding lets through: unknown keys, and numbers that are not read as typed.
type slips struct {
	problems problem.List
	// unread are the values of the unknown keys.
	unread []*yaml11.Node
}

func (s slips) and(more slips) slips {
	return slips{slices.Concat(s.problems, more.problems), slices.Concat(s.unread, more.unread)}
}

// slipsOf checks one level of a saas file.
func (l *loader) slipsOf(level place, keys shape) slips {
	s := slips{problems: mangledNumbers(level)}
	l.findUnknownKeys(&s, level, keys, "")
	return s
}

func (l *loader) findUnknownKeys(s *slips, p place, keys shape, prefix string) {
	if p.node == nil {
		return
	}
	for _, entry := range p.node.Entries {
		inner, known := keys[entry.Key]
		switch {
		case entry.Key == "$schema":
		case !known:
			hint := problem.Hint(entry.Key, slices.Sorted(maps.Keys(keys)))
			s.problems = append(s.problems, problem.New(p.pos(entry.Line), "", "%sunknown key %q%s", prefix, entry.Key, hint))
			s.unread = append(s.unread, entry.Value)
		case inner != nil:
			for _, member := range l.members(p.child(entry.Key)) {
				l.findUnknownKeys(s, member, inner, prefix+entry.Key+": ")
			}
		}
	}
}

// members returns the items of a list, or else the value itself, with references followed.
func (l *loader) members(p place) []place {
	p = l.follow(p)
	if p.node == nil || p.node.Kind != yaml11.Sequence {
		return []place{p}
	}
	items := make([]place, len(p.node.Items))
	for i := range items {
		items[i] = l.follow(p.child(strconv.Itoa(i)))
	}
	return items
}

// mention reports whether a word is written in any of the values.
func mention(values []*yaml11.Node, word string) bool {
	return slices.ContainsFunc(values, func(n *yaml11.Node) bool {
		found := false
		eachScalar(n, func(scalar *yaml11.Node) { found = found || scalar.Text == word })
		return found
	})
}
