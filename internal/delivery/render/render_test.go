package render

import (
	"testing"

	"drover/internal/delivery/saas"
	"drover/internal/lib/problem"
)

func TestAHeldTargetFailsAndIsNotDeleted(t *testing.T) {
	for _, deleted := range []bool{false, true} {
		held := &saas.Target{Delete: deleted, Mistakes: problem.List{{Message: "unknown key"}}}
		if got := new(Renderer).Render(t.Context(), held); !got.Problems.Failed() || got.Commit != "" || got.Objects != nil {
			t.Errorf("delete %t: got %+v", deleted, got)
		}
	}
}
