package promotion

import (
	"os"
	"slices"
	"testing"

	"drover/internal/data/clusterfile"
	"drover/internal/delivery/saas"
	"drover/internal/runtime/state"
)

func TestFormat1Opens(t *testing.T) {
	r := Records{Store: state.NewMemory()}
	target := &saas.Target{File: &saas.File{}, Template: &saas.Template{}, Namespace: &saas.Namespace{Cluster: &clusterfile.Cluster{}, Environment: &saas.Environment{}}}
	for prefix, file := range map[string]string{timelinePrefix: "timeline-1.json", memoryPrefix: "subscriber-1.json"} {
		text, err := os.ReadFile("testdata/" + file)
		if err == nil {
			_, err = r.Store.Put(t.Context(), ownKey(prefix, target), text, "")
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	deploys, _, err := r.timeline(t.Context(), target)
	if err != nil || len(deploys) != 2 || !deploys.Ran("a") || deploys.Ran("b") || deploys[1].Number != 2 || !deploys[1].Ended.After(deploys[1].Began) {
		t.Errorf("the timeline is %+v, %v", deploys, err)
	}
	m, err := r.memory(t.Context(), target)
	if err != nil || m.Ref != "a" || m.Deploys != 2 || m.Kept.IsZero() || m.Since.IsZero() || !slices.Equal(slices.Concat(m.Left, m.Offered), []string{"b", "c"}) {
		t.Errorf("the memory is %+v, %v", m, err)
	}
}
