package manifest

import (
	"reflect"
	"slices"
	"strconv"
)

func (m *Mask) empty() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.values) == 0
}

// Mark notes on an object whether it holds a secret. A later plan needs that, since by then the value may be known no more.
func (m *Mask) Mark(o Object) {
	if !m.empty() {
		holds := !reflect.DeepEqual(m.Object(o), o)
		o.Set(strconv.FormatBool(holds), "metadata", "annotations", SecretsKey)
	}
}

// mayBeIn reports whether a live object may hold a secret. One without a mark may if this deploy has any.
func (m *Mask) mayBeIn(live Object) bool {
	mark := live.Annotation(SecretsKey)
	return mark == "true" || mark == "" && !m.empty()
}

// structural reports a value that names or sizes something, as against free text, where a secret may stand.
func structural(value any, key, parent string) bool {
	if slices.Contains([]string{"data", "binaryData", "stringData", "annotations"}, parent) {
		return false
	}
	_, isFlag := value.(bool)
	return isFlag || slices.Contains([]string{"labels", "matchLabels", "selector", "limits", "requests", "roleRef"}, parent) ||
		slices.Contains([]string{
			"apiVersion", "kind", "name", "type", "image", "imagePullPolicy", "replicas", "port", "containerPort", "targetPort", "protocol",
			"clusterIP", "mountPath", "secretName", "serviceAccountName",
		}, key)
}

func (m *Mask) addFreeText(value any, key, parent string) {
	switch value := value.(type) {
	case map[string]any:
		for name, inner := range value {
			m.addFreeText(inner, name, key)
		}
	case []any:
		for _, item := range value {
			m.addFreeText(item, key, "")
		}
	case string:
		if !structural(value, key, parent) {
			m.Add(value)
		}
	}
}
