package cli_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"drover/internal/sim/forgetest"
)

func TestPromotionEditsOnlyTheTargetThatIsDue(t *testing.T) {
	s := startRealShop(t)
	s.rollOut()
	const ownFile = "data/shop/test-target.yml"
	target := "namespace: {$ref: /shop/shop-prod.yml}, ref: " + examplePin + ", promotion: {auto: true, subscribe: [shop-stage-ok], "
	s.write(ownFile, "$schema: /app-sre/saas-file-target-1.yml\nname: test\nnamespace: {$ref: /shop/shop-prod.yml}\nref: "+examplePin+
		"\npromotion:\n  auto: true\n  subscribe: [shop-stage-ok]\n  redeployOnPublisherConfigChange: true\n")
	s.write(shopSaas, s.read(shopSaas)+"  - {name: slow, "+target+"soakDays: 9}}\n  - $ref: /shop/test-target.yml\n"+
		"  - {name: idle, namespace: {$ref: /shop/shop-stage.yml}, ref: main, disable: true, promotion: {publish: [shop-stage-ok]}}\n")
	forge := forgetest.New(t, forgetest.GitLab, forgetest.Files{shopSaas: s.read(shopSaas), ownFile: s.read(ownFile)})
	s.edit("data/infra/gitlab.yml", s.git.URL, strings.TrimSuffix(forge.URL, "/"+strings.SplitN(forge.URL, "/", 4)[3]), "secrets/git", "secrets/forge")
	s.write("config.toml", s.read("config.toml")+"[secrets.forge]\ntoken = \""+forgetest.Token+"\"\n")
	s.git.Open()
	apply := "promotions apply --repo " + forge.URL + " --repo-kind gitlab"

	commit := s.release()
	s.run(0, applyStage)
	s.now = s.now.Add(25 * time.Hour)
	s.run(0, apply, "2 promoted.*1 waiting", "has soaked 1 of 9 days")
	open := forge.Open()
	if len(open) != 1 || strings.Join(open[0].Labels, ",") != "SAPM,bot/approved: progressive-delivery" {
		t.Fatalf("the requests are %+v", open)
	}
	if got := forge.File(open[0].Branch, shopSaas); got != s.replaced(s.read(shopSaas), examplePin, commit) {
		t.Errorf("the saas file became:\n%s", got)
	}
	wantText(t, forge.File(open[0].Branch, ownFile), "ref: "+commit, `channel: shop-stage-ok\s+data:\s+- parent_saas: saas-shop\s+target_config_hash: \S{16,18}\s+type: parent_saas_config`)
	forge.Writes()
	s.run(0, apply, "0 promoted, 2 requested already")
	if forge.Writes() != nil {
		t.Error("a second pass wrote to the forge")
	}
	// A slip in the target, or one that makes the whole file unusable, must not leave a request to merge by itself.
	for _, slip := range [][]string{{"soakDays: 1", "soakdays: 1"}, {"imagePatterns:", "imagePattern:"}} {
		undo := s.edit(shopSaas, slip...)
		s.run(1, apply, "unknown key")
		for _, request := range forge.Open() {
			if strings.Contains(forge.File(request.Branch, shopSaas), commit) {
				t.Errorf("with %q, a request still promotes the target", slip[1])
			}
		}
		undo()
		s.run(0, apply, "2 promoted")
	}
	// An outage leaves the request open, unless there is a freeze.
	s.git.Fail("acme/shop", http.StatusForbidden)
	s.run(1, apply, "0 promoted")
	if len(forge.Open()) != 1 {
		t.Error("an outage has closed the request")
	}
	s.run(0, "upgrades freeze --covers promotions --saas-file saas-shop --until 1h --reason Sale --by ann")
	s.run(1, apply, "Closed the outdated")
	s.git.Fail("acme/shop", 0)
	s.now = s.now.Add(time.Hour)
	s.run(0, apply, "2 promoted")

	s.release("port: 80", "port: 81")
	s.run(0, apply, "0 promoted, 2 requested already", "has not deployed")
	s.edit(shopSaas, "    ref: main\n", "    ref: "+examplePin+"\n")
	s.run(0, apply, "Closed the outdated")
	if forge.Open() != nil {
		t.Error("the outdated request is open")
	}

	s.now = s.now.AddDate(0, 0, 9)
	s.run(0, rollBack+" --to "+commit+" --repo "+forge.URL+" --repo-kind gitlab", "Merge http")
	open = forge.Open()
	if len(open) != 1 || len(open[0].Labels) > 0 || !strings.Contains(forge.File(open[0].Branch, ownFile), "ref: "+commit) {
		t.Errorf("a rollback's requests are %+v", open)
	}
}

func TestAHeldCopyOfASelectorHoldsTheirRef(t *testing.T) {
	s := startRealShop(t)
	s.rollOut()
	s.selectTwoNamespaces()
	s.write("data/shop/canary.yml", "$schema: /app-sre/environment-1.yml\nname: canary\nparameters: {VERSION: 1.10}\n")
	s.edit(shopProdTwo, "/shop/production.yml", "/shop/canary.yml")
	commit := s.stageFor(25)
	s.run(1, "promotions apply", "parameter VERSION", "0 promoted")
	s.wantProduction(examplePin)
	s.run(1, "deploy status --env-name canary", `trigger: it is held by the mistake at \S*canary.yml:3`)
	s.edit("data/shop/canary.yml", "1.10", `"1.10"`)
	s.run(0, "promotions apply", "2 promoted")
	s.wantProduction(commit)
	s.run(1, rollBack, "it shares its ref with .*which is in canary")
}
