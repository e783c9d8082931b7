package datarepo

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

const (
	noteStart, noteEnd = "<!-- drover ", " -->"
	noteVersion        = 1
	// lgtm follows the note, where no text of a user's can stand.
	lgtm = "\n\n/lgtm"
	// In characters, and within the limits of both forges.
	maxTitle       = 255
	maxDescription = 60000
)

// note ends a description, unseen, and tells what drover last wrote. Comparing with it
// rather than with the request lets people retitle a request or hold it back.
type note struct {
	Version int    `json:"version"`
	Key     string `json:"key"`
	Title   string `json:"title"`
	// Text is a digest of the description.
	Text      string `json:"text"`
	AutoMerge string `json:"autoMerge,omitempty"`
}

func noteFor(c Change) note {
	return note{noteVersion, digest(c.Key), c.Title, digest(c.Description + c.lastLine()), c.AutoMerge}
}

func (c Change) lastLine() string {
	if c.LGTM {
		return lgtm
	}
	return ""
}

func (r request) note() (n note, ok bool) {
	i := strings.LastIndex(r.description, noteStart)
	if i < 0 {
		return note{}, false
	}
	text, _, _ := strings.Cut(r.description[i+len(noteStart):], noteEnd)
	if json.Unmarshal([]byte(text), &n) != nil {
		return note{}, false
	}
	return n, true
}

func (r request) readable() error {
	if n, _ := r.note(); n.Version > noteVersion {
		return fmt.Errorf("%s was opened by a newer drover", r.url)
	}
	return nil
}

// has ignores case, as GitHub does.
func (r request) has(label string) bool {
	return slices.ContainsFunc(r.labels, func(l string) bool { return strings.EqualFold(l, label) })
}

func describe(c Change) string {
	// Strings always marshal, and with "<" and ">" escaped none can end the comment.
	text, _ := json.Marshal(noteFor(c))
	return strings.TrimSpace(shorten(c.Description, maxDescription) + "\n\n" + noteStart + string(text) + noteEnd + c.lastLine())
}

func shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}

// amendmentFor returns what brings a request's text and labels up to the change.
func amendmentFor(r request, c Change) amendment {
	var a amendment
	last, noted := r.note()
	if last != noteFor(c) {
		a.description = describe(c)
	}
	if last.Title != c.Title {
		a.title = shorten(c.Title, maxTitle)
	}
	if last.AutoMerge != "" && last.AutoMerge != c.AutoMerge && r.has(last.AutoMerge) {
		a.remove = []string{last.AutoMerge}
	}
	a.add = slices.DeleteFunc(slices.Clone(c.Labels), r.has)
	// Whoever took the label off wants a review. If all labels lack, their write was lost instead.
	lost := len(a.add) > 0 && len(a.add) == len(c.Labels)
	if c.AutoMerge != "" && !r.has(c.AutoMerge) && (noted && last.AutoMerge != c.AutoMerge || lost) {
		a.add = append(a.add, c.AutoMerge)
	}
	return a
}
