package cli_test

import (
	"strings"
	"testing"

	"drover/internal/sim/qontracttest"
)

func TestADeployAsksAServerOnlyForItsFile(t *testing.T) {
	s := startRealShop(t)
	s.release()
	s.write("data/other/namespace.yml", s.replaced(s.read("data/shop/shop-prod.yml"), "name: shop-prod", "name: other"))
	s.write("data/other/saas.yml", "$schema: /app-sre/saas-file-2.yml\nname: saas-other\nresourceTemplates: []\n")
	server := qontracttest.NewServer(t, s.dir, "")
	const render = "deploy render --saas-file-name saas-shop --env-name stage"
	if got, want := s.run(0, render+" --data "+server.URL), s.run(0, render, "kind: Deployment"); got != want {
		t.Errorf("from the server:\n%s\nfrom the folder:\n%s", got, want)
	}
	s.run(0, "deploy plan --saas-file-name saas-shop --env-name stage --data "+server.URL, "saas-shop in stage")
	if requests := strings.Join(server.TakeRequests(), "\n"); strings.Contains(requests, "/other/") {
		t.Errorf("requests:\n%s", requests)
	}
	s.run(1, "deploy plan --saas-file-name saas-ohter --env-name stage --data "+server.URL, `did you mean "saas-other"`)
}

func TestAMisspeltKeyStopsTheDeployAndThePromotionOfItsTarget(t *testing.T) {
	s := startRealShop(t)
	s.release()
	defer s.rollOut()()
	s.run(0, applyStage)
	s.run(0, "promotions plan", "shop-prod")
	s.edit(shopSaas, "soakDays: 1", "soakdays: 1")
	const hint = `did you mean "soakDays"`
	s.run(1, "validate --files saas", hint)
	if out := s.run(1, "promotions plan", hint); strings.Contains(out, "shop-prod") {
		t.Errorf("the held target is still considered:\n%s", out)
	}
	s.run(1, "deploy apply --saas-file-name saas-shop --env-name production", hint, "0 created")
	s.run(0, applyStage)
}
