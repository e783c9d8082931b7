package secret

import (
	"errors"
	"maps"
	"os"
	"strings"
	"testing"
)

func TestVariablesAndFilesNeedNoStore(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("mount/..2026", 0o700))
	must(t, os.WriteFile("mount/..2026/id", []byte("hunter2\r\n"), 0o600))
	must(t, os.Symlink("..2026", "mount/..data"))
	must(t, os.Symlink("..data/id", "mount/id"))
	env := map[string]string{"ONE": "hunter2\n", "CODED": "aHVudGVyMg==", "MANY": `{"id": "hunter2", "port": 5, "none": null}`}
	r := WithLocal(Unavailable(errors.New("no store")), func(name string) string { return env[name] })

	for _, ref := range []Ref{{Env: "ONE"}, {Env: "CODED", Format: "base64"}, {Env: "MANY", Field: "id"}, {File: "mount/id"}, {File: "mount", Field: "id"}} {
		wantValue(t, r, ref, "hunter2")
	}
	for ref, want := range map[Ref]map[string]string{{Env: "MANY"}: {"id": "hunter2", "port": "5"}, {File: "mount"}: {"id": "hunter2"}} {
		if got, err := r.ReadAll(t.Context(), ref); err != nil || !maps.Equal(got, want) {
			t.Errorf("%+v: got %v, %v", ref, got, err)
		}
	}
	for ref, want := range map[Ref]string{
		{Env: "UNSET"}:                 `variable "UNSET": it is not set`,
		{Env: "ONE", Field: "id"}:      "JSON object",
		{Env: "ONE", Format: "base64"}: "its value is not",
		{File: "mount"}:                "not a regular file",
		{File: "absent"}:               "no such file",
		{Path: "a/b", Field: "c"}:      "no store",
	} {
		wantFailure(t, r, ref, want)
	}
}

func TestHalfWrittenReferenceIsRefused(t *testing.T) {
	for ref, want := range map[Ref]string{
		{Field: "f"}: "needs a secret", {Path: "p"}: "needs a secret", {Env: "E", File: "f"}: "only one",
		{Env: "E", Version: 2}: "only with path", {Env: "E", Format: "bas64"}: `did you mean "base64"`,
	} {
		if err := ref.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", ref, err, want)
		}
	}
	must(t, errors.Join(Ref{Env: "E"}.Check(), Ref{File: "f"}.Check(), Ref{Path: "p"}.CheckWhole()))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantValue(t *testing.T, r Reader, ref Ref, want string) {
	t.Helper()
	if got, err := r.Read(t.Context(), ref); got != want || err != nil {
		t.Errorf("%+v: got %q, %v; want %q", ref, got, err, want)
	}
}

func wantFailure(t *testing.T, r Reader, ref Ref, want string) {
	t.Helper()
	if _, err := r.Read(t.Context(), ref); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("%+v: got %v; want %q and no secret", ref, err, want)
	}
}
