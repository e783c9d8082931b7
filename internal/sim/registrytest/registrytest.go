// Package registrytest runs OCI registries on loopback: the real docker-registry, and one in process that can fail.
package registrytest

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"drover/internal/sim/testenv"
)

// The login that the registries ask for. The password has a colon, at which a careless reader would split it.
const (
	User     = "robot"
	Password = "pull:s3cret"
)

// Registry is a running registry that speaks plain HTTP.
type Registry struct {
	// Host is 127.0.0.1:PORT, the start of its images' names.
	Host string

	pushURL string
}

// Start runs the real docker-registry until the test ends. It lets only User in.
func Start(t testing.TB) *Registry {
	t.Helper()
	dir, host := t.TempDir(), fmt.Sprintf("127.0.0.1:%d", testenv.FreePort(t))
	hash, err := bcrypt.GenerateFromPassword([]byte(Password), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	config := fmt.Sprintf("version: 0.1\nlog: {level: error}\nstorage: {filesystem: {rootdirectory: %q}}\nhttp: {addr: %q}\nauth: {htpasswd: {realm: test, path: %q}}\n",
		filepath.Join(dir, "data"), host, filepath.Join(dir, "htpasswd"))
	for name, text := range map[string]string{"config.yml": config, "htpasswd": User + ":" + string(hash) + "\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	r := &Registry{Host: host, pushURL: "http://" + host}
	testenv.Start(t, "docker-registry", nil, "serve", filepath.Join(dir, "config.yml")).WaitFor(t, func() bool {
		_, err := send(http.MethodGet, r.pushURL+"/v2/", "", "")
		return err == nil
	})
	return r
}

// Push stores an OCI image without layers in a repository such as acme/api, and returns its digest.
func (r *Registry) Push(t testing.TB, repository, tag string) string {
	t.Helper()
	config := fmt.Sprintf(`{"architecture":"amd64","os":"linux","config":{"Labels":{"image":%q}},"rootfs":{"type":"layers","diff_ids":[]}}`, repository+":"+tag)
	const kind = "application/vnd.oci.image.manifest.v1+json"
	manifest := fmt.Sprintf(`{"schemaVersion":2,"mediaType":%q,"config":{"mediaType":"application/vnd.oci.image.config.v1+json","size":%d,"digest":%q},"layers":[]}`,
		kind, len(config), digest(config))
	base := r.pushURL + "/v2/" + repository
	upload, err := send(http.MethodPost, base+"/blobs/uploads/", "", "")
	if err == nil {
		separator := "?"
		if strings.Contains(upload, "?") {
			separator = "&"
		}
		_, err = send(http.MethodPut, upload+separator+"digest="+digest(config), "application/octet-stream", config)
	}
	if err == nil {
		_, err = send(http.MethodPut, base+"/manifests/"+tag, kind, manifest)
	}
	if err != nil {
		t.Fatalf("push %s:%s: %v", repository, tag, err)
	}
	return digest(manifest)
}

func digest(content string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content))) }

// send returns the answer's Location, if it has one.
func send(method, url, contentType, body string) (string, error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.SetBasicAuth(User, Password)
	request.Header.Set("Content-Type", contentType)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return "", fmt.Errorf("%s %s: %s", method, url, response.Status)
	}
	location, err := request.URL.Parse(response.Header.Get("Location"))
	if err != nil {
		return "", err
	}
	return location.String(), nil
}
