package kube

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestOversizedReplyNamesTheLimit(t *testing.T) {
	reply := io.NopCloser(strings.NewReader(strings.Repeat("x", 1<<20+1)))
	_, err := io.ReadAll(boundedBody{http.MaxBytesReader(nil, reply, 1<<20)})
	if err == nil || err.Error() != "the answer is larger than 1 MiB" {
		t.Errorf("got %v", err)
	}
}
