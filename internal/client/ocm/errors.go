package ocm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"drover/internal/client/oauth"
)

const (
	// maxDetails is how many of a refusal's causes are shown.
	maxDetails = 10
	// maxDetailBytes is far above the details of any real refusal. Larger ones are not read.
	maxDetailBytes = 256 << 10
)

// ErrUnknownOutcome marks a failed write that may have been applied all the same.
// Any other error from a write means that nothing changed.
var ErrUnknownOutcome = errors.New("it may have been applied")

// Error is a reply with a status other than 2xx. Decide on Status, never on Reason.
type Error struct {
	Status              int
	Reason, OperationID string
	// Details are the causes behind the reason, each as one line.
	Details []string
	// Gates are the version gates that OCM wants agreed first.
	Gates []Gate
}

func (e *Error) Error() string {
	text := fmt.Sprintf("OCM answered %d: %s", e.Status, cmp.Or(e.Reason, http.StatusText(e.Status)))
	if len(e.Details) > 0 {
		text += " [" + strings.Join(e.Details, "; ") + "]"
	}
	if e.OperationID != "" {
		text += " (operation " + e.OperationID + ")"
	}
	return text
}

// refusal reads an error reply, in which every field is optional and which may not be JSON.
func (c *Client) refusal(status int, body []byte, sent oauth.Token) *Error {
	var reply struct {
		Reason      string          `json:"reason"`
		OperationID string          `json:"operation_id"`
		Details     json.RawMessage `json:"details"`
	}
	_ = json.Unmarshal(body, &reply) // A field of another type is skipped, and the rest still read.
	e := &Error{Status: status, Reason: c.tokens.Scrub(reply.Reason, sent), OperationID: c.tokens.Scrub(reply.OperationID, sent)}
	if len(reply.Details) > maxDetailBytes {
		e.Details = []string{fmt.Sprintf("its details are over %d KiB", maxDetailBytes>>10)}
		return e
	}
	e.Gates = gatesIn(reply.Details)
	var details any
	_ = json.Unmarshal(reply.Details, &details)
	causes := causesIn(details)
	for _, cause := range causes[:min(len(causes), maxDetails)] {
		e.Details = append(e.Details, c.tokens.Scrub(cause, sent))
	}
	if more := len(causes) - maxDetails; more > 0 {
		e.Details = append(e.Details, fmt.Sprintf("and %d more", more))
	}
	return e
}

func gatesIn(details json.RawMessage) []Gate {
	var entries []json.RawMessage
	_ = json.Unmarshal(details, &entries)
	var gates []Gate
	for _, entry := range entries {
		var g wireGate
		if json.Unmarshal(entry, &g) == nil && g.Kind == "VersionGate" && g.ID != "" {
			gates = append(gates, g.gate())
		}
	}
	return gates
}

// causesIn puts details, which may be any JSON value, into words.
func causesIn(details any) []string {
	switch value := details.(type) {
	case nil:
		return nil
	case []any:
		var causes []string
		for _, entry := range value {
			causes = append(causes, causesIn(entry)...)
		}
		return causes
	case map[string]any:
		return causesInObject(value)
	default:
		if value == "" {
			return nil
		}
		return []string{fmt.Sprint(value)}
	}
}

// causesInObject knows two kinds of object: a gate, and one of several errors that OCM has gathered.
func causesInObject(object map[string]any) []string {
	if id, _ := object["id"].(string); id != "" && object["kind"] == "VersionGate" {
		return []string{"version gate " + id}
	}
	if reason, _ := object["reason"].(string); reason != "" {
		return append([]string{reason}, causesIn(object["details"])...)
	}
	var causes []string
	for _, key := range slices.Sorted(maps.Keys(object)) {
		switch value := object[key].(type) {
		case string, float64, bool:
			causes = append(causes, fmt.Sprintf("%s: %v", key, value))
		default:
			causes = append(causes, causesIn(value)...)
		}
	}
	return causes
}

// statusOf returns the HTTP status behind err, or 0.
func statusOf(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status
	}
	return 0
}
