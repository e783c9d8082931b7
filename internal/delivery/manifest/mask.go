package manifest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Hidden stands in for a secret value.
const Hidden = "(hidden)"

// shortest is the least length at which a secret is also looked for inside other text.
const shortest = 4

// shortestLine is the same for one line of a longer secret.
const shortestLine = 12

// Mask hides secret values. Its zero value is ready, and safe for concurrent use.
type Mask struct {
	mu sync.Mutex
	// values are longest first, so that no part of one is left by hiding another.
	values []string
}

// Add notes a secret, in each form that it may take on its way through a template or an error.
func (m *Mask) Add(secret string) {
	quoted := strconv.Quote(secret)
	encoded, _ := json.Marshal(secret)
	forms := []string{secret, strings.TrimSpace(secret), base64.StdEncoding.EncodeToString([]byte(secret)), quoted[1 : len(quoted)-1], string(encoded[1 : len(encoded)-1])}
	forms = append(forms, escaped(secret)...)
	// A template may indent each line of a key or a certificate.
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine {
			forms = append(forms, line)
		}
	}
	var parsed any
	if json.Unmarshal([]byte(secret), &parsed) == nil {
		rewrite(parsed, func(leaf any) any {
			if text, ok := leaf.(string); ok && len(text) >= shortest {
				forms = append(forms, text)
			}
			return leaf
		})
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, form := range forms {
		if form != "" && !slices.Contains(m.values, form) {
			m.values = append(m.values, form)
		}
	}
	slices.SortFunc(m.values, func(a, b string) int { return len(b) - len(a) })
}

// Text returns text without the secrets.
func (m *Mask) Text(text string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.values) == 0 {
		return text
	}
	text = base64Run.ReplaceAllStringFunc(text, func(run string) string {
		if m.encodedIn(run, deepestEncoding) {
			return Hidden
		}
		return run
	})
	for _, secret := range m.values {
		if len(secret) >= shortest || text == secret {
			text = strings.ReplaceAll(text, secret, Hidden)
		}
	}
	return text
}

// About is Text for a message that may also quote these objects: the values of a Secret, or an old secret elsewhere.
func (m *Mask) About(text string, objects ...Object) string {
	var own Mask
	for _, o := range objects {
		if o.Kind() == "Secret" {
			own.addValues(o)
		} else if last := o.LastApplied(); last != nil && m.mayBeIn(o) {
			own.addFreeText(map[string]any(last.plain()), "", "")
		}
	}
	return own.Text(m.Text(text))
}

func (m *Mask) addValues(secret Object) {
	for _, value := range mapAt(secret, "stringData") {
		m.Add(fmt.Sprint(value))
	}
	for _, value := range mapAt(secret, "data") {
		text := fmt.Sprint(value)
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			text = string(decoded)
		}
		m.Add(text)
	}
}

// Object returns a copy without the secrets, and without the values of a Secret.
func (m *Mask) Object(o Object) Object {
	hidden := o.Copy()
	for _, field := range []string{"data", "stringData"} {
		if o.Kind() == "Secret" && hidden[field] != nil {
			hidden[field] = rewrite(hidden[field], func(any) any { return Hidden })
		}
	}
	masked, _ := rewrite(map[string]any(hidden), m.leaf).(map[string]any)
	return masked
}

func (m *Mask) leaf(v any) any {
	if text := fmt.Sprint(v); v != nil && m.Text(text) != text {
		return m.Text(text)
	}
	return v
}

// rewrite returns a copy with each key and scalar changed. A key that would be hidden whole is kept.
func rewrite(v any, change func(any) any) any {
	switch v := v.(type) {
	case map[string]any:
		out := make(map[string]any, len(v))
		for key, value := range v {
			if name, _ := change(key).(string); name != Hidden {
				key = name
			}
			out[key] = rewrite(value, change)
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = rewrite(item, change)
		}
		return out
	}
	return change(v)
}
