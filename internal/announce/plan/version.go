package plan

import (
	"fmt"

	"drover/internal/lib/version"
)

// Running is a cluster as OCM lists it.
type Running struct {
	ID, Name, State, Version, ChannelGroup string
}

// Roster is the clusters of one organization.
type Roster struct {
	byID   map[string]Running
	byName map[string][]Running
}

// NewRoster indexes an organization's clusters.
func NewRoster(clusters []Running) Roster {
	r := Roster{byID: map[string]Running{}, byName: map[string][]Running{}}
	for _, c := range clusters {
		r.byID[c.ID] = c
		r.byName[c.Name] = append(r.byName[c.Name], c)
	}
	return r
}

// Find returns the cluster of a file: by its id, and by its name only if it has none.
func (r Roster) Find(id, name string) (c Running, found bool, err error) {
	if id != "" {
		c, found = r.byID[id]
		return c, found, nil
	}
	switch namesakes := r.byName[name]; len(namesakes) {
	case 0:
		return c, false, nil
	case 1:
		return namesakes[0], true, nil
	default:
		return c, false, fmt.Errorf("its organization has %d clusters of this name; set spec.id", len(namesakes))
	}
}

// Behind reports whether a file's spec.version must move up to the running one. An empty one must.
// One that is higher, or is no version, is an error.
func Behind(declared, running string) (bool, error) {
	actual, err := version.Parse(running)
	if err != nil {
		return false, fmt.Errorf("the version in OCM: %w", err)
	}
	if declared == "" {
		return true, nil
	}
	written, err := version.Parse(declared)
	if err != nil {
		return false, fmt.Errorf("spec.version: %w", err)
	}
	if actual.Less(written) {
		return false, &AheadError{Declared: declared, Running: running}
	}
	return written.Less(actual), nil
}

// AheadError is a spec.version that is higher than the running one.
type AheadError struct{ Declared, Running string }

func (e *AheadError) Error() string {
	return fmt.Sprintf("spec.version is %s, but the cluster runs %s; a version is never lowered, and raising it here starts no upgrade", e.Declared, e.Running)
}
