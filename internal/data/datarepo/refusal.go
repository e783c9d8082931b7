package datarepo

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// refusalText returns the reason that GitLab or GitHub gives. It takes only their own fields,
// since any other body, such as a proxy's page, may echo the request.
func refusalText(body []byte) string {
	var refusal struct {
		Message     json.RawMessage   `json:"message"`
		Error       string            `json:"error"`
		Description string            `json:"error_description"`
		Errors      []json.RawMessage `json:"errors"`
	}
	_ = json.Unmarshal(body, &refusal) // A field of another type is skipped, and the rest still read.
	texts := append(messages(refusal.Message), refusal.Error, refusal.Description)
	for _, entry := range refusal.Errors {
		texts = append(texts, gitHubError(entry))
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "; ")
}

// messages reads a text, a list of texts, or GitLab's lists of complaints by field.
func messages(message json.RawMessage) []string {
	var text string
	if json.Unmarshal(message, &text) == nil {
		return []string{text}
	}
	var texts []string
	if json.Unmarshal(message, &texts) == nil {
		return texts
	}
	var byField map[string][]string
	_ = json.Unmarshal(message, &byField)
	var complaints []string
	for _, field := range slices.Sorted(maps.Keys(byField)) {
		for _, complaint := range byField[field] {
			complaints = append(complaints, field+" "+complaint)
		}
	}
	return complaints
}

// gitHubError reads an entry of `errors`: a text, or an object that has a message or else names a field.
func gitHubError(entry json.RawMessage) string {
	var text string
	if json.Unmarshal(entry, &text) == nil {
		return text
	}
	var e struct{ Message, Field, Code string }
	_ = json.Unmarshal(entry, &e)
	return cmp.Or(e.Message, strings.TrimSpace(e.Field+" "+e.Code))
}
