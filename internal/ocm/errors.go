package ocm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"drover/internal/oauth"
)

// ErrUnknownOutcome marks a failed write that may have been applied all the same.
// Any other error from a write means that nothing changed.
var ErrUnknownOutcome = errors.New("it may have been applied")

// Error is a reply with a status other than 2xx. Decide on Status, never on Reason.
type Error struct {
	Status              int
	Reason, OperationID string
	// Gates are the version gates that OCM wants agreed first.
	Gates []Gate
}

func (e *Error) Error() string {
	text := fmt.Sprintf("OCM answered %d: %s", e.Status, cmp.Or(e.Reason, http.StatusText(e.Status)))
	if e.OperationID != "" {
		text += " (operation " + e.OperationID + ")"
	}
	return text
}

// refusal reads an error reply, in which every field is optional and which may not be JSON.
func (c *Client) refusal(status int, body []byte, sent oauth.Token) *Error {
	var reply struct {
		Reason      string            `json:"reason"`
		OperationID string            `json:"operation_id"`
		Details     []json.RawMessage `json:"details"`
	}
	_ = json.Unmarshal(body, &reply) // A field of another type is skipped, and the rest still read.
	e := &Error{Status: status, Reason: c.tokens.Scrub(reply.Reason, sent), OperationID: c.tokens.Scrub(reply.OperationID, sent)}
	for _, detail := range reply.Details {
		var g wireGate
		if json.Unmarshal(detail, &g) == nil && g.Kind == "VersionGate" && g.ID != "" {
			e.Gates = append(e.Gates, g.gate())
		}
	}
	return e
}

// statusOf returns the HTTP status behind err, or 0.
func statusOf(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status
	}
	return 0
}
