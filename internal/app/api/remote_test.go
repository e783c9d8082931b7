package api_test

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"drover/internal/sim/s3test"
)

func TestCommandsPrintThroughTheServiceWhatTheyPrintLocally(t *testing.T) {
	s := newService(t).start()
	s.run(0, s.as("operator"), "upgrades freeze --cluster prod-2 --until 2d --reason Sale")
	for line, code := range map[string]int{
		"status": 0, "status --sector prod --status waiting --all --org-id org-shop": 0, "status --sector prdo": 1, "status --at 2027-02-01": 0,
		"explain prod-1": 0, "explain prod-3": 1, "forecast --to 4.17.10 --assume-release 4.17.10@3d --horizon 30d": 0,
		"history --since 1h --limit 5": 0, "history -o csv": 0, "orders": 0, "lift 7": 1,
		"halt 4.17.9 --reason Broken --dry-run": 0, "lift 1 --dry-run": 0,
	} {
		for _, line := range []string{"upgrades " + line, "upgrades " + line + " -o json"} {
			wantOut, wantErr := s.run(code, s.vars, line+map[bool]string{true: " --by operator"}[strings.Contains(line, "--dry-run")])
			gotOut, gotErr := s.run(code, s.as("operator"), line)
			if strings.HasPrefix(line, "upgrades halt") {
				gotOut = strings.Replace(gotOut, "    \"verified\": true,\n", "", 1)
			}
			if gotOut != wantOut || !strings.HasSuffix(wantErr, gotErr) {
				t.Errorf("%s through the service:\n%s%s\nlocally:\n%s%s", line, gotOut, gotErr, wantOut, wantErr)
			}
		}
	}
}

func TestOnlyAVerifiedApprovalCountsAndItTakesEffectAtOnce(t *testing.T) {
	s := newService(t).start()
	s.run(0, s.vars, "upgrades approve 4.17.9 --by approver --reason Local")
	explained, _ := s.run(0, s.as("reader"), "upgrades explain prod-1")
	wantText(t, explained, "needs an approval", "only verified")

	_, said := s.run(0, s.as("approver"), "upgrades approve 4.17.9 --by someone-else --reason CHG-1")
	wantText(t, said, "--by: it is ignored")
	s.waitFor("the bookings", func() bool { return s.booked() == 2 })
	s.waitFor("their entries", func() bool {
		history, _ := s.run(0, s.as("reader"), "upgrades history --kind booked")
		return strings.Count(history, "approver") == 2
	})
	halted, _ := s.run(0, s.as("operator"), "upgrades halt 4.17.9 --reason Broken")
	wantText(t, halted, "prod-1 +done +withdraw")
	if strings.Contains(s.stored(), "someone-else") {
		t.Error("the typed name is stored")
	}
}

func TestSlipsWithAServer(t *testing.T) {
	s := newService(t).start()
	before := s.stored()
	for _, c := range []struct {
		who, line string
		code      int
		want      string
	}{
		{"nobody", "status", 1, "set DROVER_TOKEN"},
		{"expired", "status", 1, "the token expired at"},
		{"reader", "halt 4.17.9 --reason x", 1, "reader lacks the role operator"},
		{"elsewhere", "freeze --reason x", 1, "only for orders with --org lab"},
		{"operator", "halt 4.17 --reason x", 2, "not a version"},
		{"operator", "freeze --reason x --org-id org-shop", 2, "--org-id does not go with --server"},
		{"operator", "orders --state other.db", 2, "--state does not go with --server"},
		{"operator", "apply", 2, "upgrades apply does not go through the service.*--state"},
		{"operator", "plan", 1, "DROVER_SERVER: upgrades plan does not go through the service"},
		{"operator", "approve 4.17.9 --sector prdo --reason x", 1, "lacks the role approver"},
		{"approver", "approve 4.17.9 --sector prdo --reason x", 1, `there is no sector "prdo" .did you mean "prod"`},
		{"operator", "skip shop/prod-3 --until 1d --reason x", 1, `there is no cluster "shop/prod-3"`},
		{"elsewhere", "skip shop/prod-1 --org lab --until 1d --reason x", 1, `there is no organization "lab"`},
		{"operator", "status --server drover.example", 2, "needs an address"},
		{"operator", "status --server http://drover.example", 1, "plain HTTP only to this machine"},
		{"operator", "status --server " + s.url + "/wrong", 1, "is that its address"},
	} {
		_, said := s.run(c.code, s.as(c.who), "upgrades "+c.line)
		wantText(t, said, c.want)
	}
	_, said := s.run(2, s.as("approver", map[string]string{"DROVER_OCM_ENV": "stage"}), "upgrades approve 4.17.9 --reason x")
	wantText(t, said, "DROVER_OCM_ENV does not narrow an order")
	_, said = s.run(1, s.as("operator"), "policy get sectors")
	wantText(t, said, "policy get sectors does not go through the service")
	if after := s.stored(); after != before {
		t.Errorf("stored:\n%s", after)
	}

	// A brake is stored before its names can be checked.
	given, said := s.run(1, s.as("operator"), "upgrades halt 4.17.9 --sector prdo --reason x")
	wantText(t, given+said, "Order 1: halt", `did you mean "prod".*The order stands; to take it back: drover upgrades lift 1`)
}

// trust writes a test server's certificate and key.
func trust(t *testing.T, server *httptest.Server) (cert, key string) {
	dir := t.TempDir()
	cert, key = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	der, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	must(t, err)
	must(t, os.WriteFile(cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	must(t, os.WriteFile(key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), 0o600))
	return cert, key
}

func TestOnS3BehindATLSProxyThatLosesAnswersAnOrderIsStoredOnce(t *testing.T) {
	s := newService(t)
	minio := s3test.Start(t)
	s.vars["DROVER_STATE"], s.vars["AWS_ENDPOINT_URL"] = "s3://"+minio.NewBucket(t), minio.Endpoint
	s.start()
	target, err := url.Parse(s.url)
	must(t, err)
	forward, changes := httputil.NewSingleHostReverseProxy(target), new(atomic.Int32)
	proxy := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && changes.Add(1)%2 == 1 {
			forward.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	cert, _ := trust(t, proxy)
	operator := s.as("operator", map[string]string{"DROVER_SERVER": proxy.URL, "SSL_CERT_FILE": cert})

	given, _ := s.run(0, operator, "upgrades freeze --until 1d --reason Sale")
	listed, _ := s.run(0, operator, "upgrades orders")
	lifted, _ := s.run(0, operator, "upgrades lift 1")
	wantText(t, given+lifted, "Order 1: freeze", "Lifted order 1")
	if stored := s.stored(); changes.Load() != 4 || strings.Count(listed, "freeze") != 1 || strings.Count(stored, "freeze") != 2 {
		t.Errorf("after %d requests:\n%s%s", changes.Load(), listed, stored)
	}
}

func TestTheServiceServesHTTPS(t *testing.T) {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	cert, key := trust(t, donor)
	s := newService(t)
	s.run(2, s.vars, "run --tls-cert "+cert)
	s.run(1, s.vars, "run --listen 127.0.0.1:0 --tls-cert "+key+" --tls-key "+cert)
	s.start("--tls-cert", cert, "--tls-key", key)
	s.url = strings.Replace(s.url, "http:", "https:", 1)
	_, said := s.run(1, s.as("reader"), "upgrades orders")
	wantText(t, said, "SSL_CERT_FILE")
	s.run(0, s.as("reader", map[string]string{"SSL_CERT_FILE": cert}), "upgrades orders")
}
