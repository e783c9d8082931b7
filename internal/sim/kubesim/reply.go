package kubesim

import (
	"fmt"
	"net/http"
)

// Reply is an answer.
type Reply struct {
	Status int
	Body   []byte
	// Violations says what a correct client would not have done, whether or not it was refused.
	Violations []string

	message string
}

var reasons = map[int]string{
	http.StatusBadRequest: "BadRequest", http.StatusUnauthorized: "Unauthorized", http.StatusForbidden: "Forbidden",
	http.StatusNotFound: "NotFound", http.StatusMethodNotAllowed: "MethodNotAllowed", http.StatusConflict: "Conflict",
	http.StatusRequestEntityTooLarge: "RequestEntityTooLarge", http.StatusUnsupportedMediaType: "UnsupportedMediaType",
	http.StatusUnprocessableEntity: "Invalid", http.StatusTooManyRequests: "TooManyRequests",
	http.StatusInternalServerError: "InternalError", http.StatusServiceUnavailable: "ServiceUnavailable",
	http.StatusGatewayTimeout: "Timeout",
}

type statusJSON struct {
	Type
	Metadata struct{} `json:"metadata"`
	Status   string   `json:"status"`
	Message  string   `json:"message"`
	Reason   string   `json:"reason,omitempty"`
	Code     int      `json:"code"`
}

// Decline is an error that a correct client can meet.
func Decline(status int, format string, args ...any) *Reply {
	message := fmt.Sprintf(format, args...)
	body := statusJSON{Type: Type{"v1", "Status"}, Status: "Failure", Message: message, Reason: reasons[status], Code: status}
	return &Reply{Status: status, Body: Encode(body), message: message}
}

// Refuse is an error that a correct client never meets.
func Refuse(status int, format string, args ...any) *Reply {
	r := Decline(status, format, args...)
	r.Violations = []string{r.message}
	return r
}

func ok(body []byte) *Reply { return &Reply{Status: http.StatusOK, Body: body} }

func notServed() *Reply {
	return Decline(http.StatusNotFound, "the server could not find the requested resource")
}
