package kubesim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
)

// Write is a merge patch that has passed the checks that hold for every kind.
type Write struct {
	Type
	Object Object
	DryRun bool
	// Guarded is set if the patch named the object's resourceVersion.
	Guarded bool
	// Then, if the resource sets it, runs once the answer is made: controllers act later than the API server.
	Then func()

	merged     []byte
	violations []string
}

// Decode reads the object as the patch would leave it. A field that the type lacks is refused.
func (w *Write) Decode(into any) *Reply {
	d := json.NewDecoder(bytes.NewReader(w.merged))
	d.DisallowUnknownFields()
	if err := d.Decode(into); err != nil {
		return Refuse(http.StatusBadRequest, "strict decoding error: %v", err)
	}
	return nil
}

// Forbid notes a violation if the write does what a real server lets pass and a correct client never does.
func (w *Write) Forbid(done bool, format string, args ...any) {
	if done && !w.DryRun {
		w.violations = append(w.violations, fmt.Sprintf(format, args...))
	}
}

func (t target) patch(r Request, o Object) *Reply {
	if have, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); have != "application/merge-patch+json" {
		return Refuse(http.StatusUnsupportedMediaType, "the body of the request was in an unknown format - accepted media types include: application/merge-patch+json")
	}
	if r.Query.Has("dryRun") && r.Query.Get("dryRun") != "All" {
		return Refuse(http.StatusBadRequest, "dryRun must be All")
	}
	var sent struct{ Metadata Meta }
	if err := json.Unmarshal(r.Body, &sent); err != nil {
		return Refuse(http.StatusBadRequest, "the body is not a patch: %v", err)
	}
	merged, err := jsonpatch.MergePatch(o.JSON(t.Type), r.Body)
	switch meta := sent.Metadata; {
	case err != nil:
		return Refuse(http.StatusBadRequest, "the body is not a patch: %v", err)
	case meta.ResourceVersion != "" && meta.ResourceVersion != o.Meta().ResourceVersion:
		return Decline(http.StatusConflict, "Operation cannot be fulfilled on %s %q: the object has been modified; "+
			"please apply your changes to the latest version and try again", t.fullName(), t.name)
	case meta.UID != "" && meta.UID != o.Meta().UID:
		return Decline(http.StatusUnprocessableEntity, "%s.%s %q is invalid: metadata.uid: Invalid value: %q: field is immutable", t.Kind, t.group(), t.name, meta.UID)
	}
	w := &Write{Type: t.Type, Object: o, DryRun: r.Query.Has("dryRun"), Guarded: sent.Metadata.ResourceVersion != "", merged: merged}
	if refusal := t.Patch(w); refusal != nil {
		return refusal
	}
	if w.DryRun {
		return ok(merged)
	}
	objects := t.Objects()
	i, _ := search(objects, o.Meta().key())
	reply := ok(objects[i].JSON(t.Type))
	reply.Violations = w.violations
	if w.Then != nil {
		w.Then()
	}
	return reply
}
