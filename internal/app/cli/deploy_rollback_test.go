package cli_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"drover/internal/sim/testenv"
)

const rollBack = "deploy rollback --saas-file-name saas-shop --env-name production --reason Broken --by ann"

// stageFor deploys a new commit there, and lets some hours pass.
func (s *realShop) stageFor(hours time.Duration) string {
	s.t.Helper()
	commit := s.release("port: 80", fmt.Sprint("port: ", 1+s.now.Unix()/3600%60000))
	s.run(0, applyStage)
	s.now = s.now.Add(hours * time.Hour)
	return commit
}

func (s *realShop) wantProduction(commit string) {
	s.t.Helper()
	wantText(s.t, s.read(shopSaas), "ref: "+commit)
}

const shopProdTwo = "data/shop/shop-prod-two.yml"

// selectTwoNamespaces makes the production target stand for two.
func (s *realShop) selectTwoNamespaces() {
	s.cluster.CreateNamespace(s.t, "shop-prod-two")
	s.write(shopProdTwo, s.replaced(s.read("data/shop/shop-prod.yml"), "name: shop-prod", "name: shop-prod-two"))
	s.edit(shopSaas, "  - namespace: {$ref: /shop/shop-prod.yml}\n",
		"  - provider: dynamic\n    namespaceSelector: {jsonPathSelectors: {include: ['namespace[?@.name=~\"shop-prod\"]']}}\n")
}

func TestARollbackOfASelectorAlsoMovesItsPromotionData(t *testing.T) {
	s := startRealShop(t)
	s.rollOut()
	s.selectTwoNamespaces()
	// Services alone have no rollout to wait for.
	s.edit(shopSaas, "[Deployment, Service]", "[Service]",
		"    promotion: {auto: true, subscribe: [shop-stage-ok], soakDays: 1}", "    promotion:\n      auto: true\n      subscribe: [shop-stage-ok]\n      redeployOnPublisherConfigChange: true")
	hash := regexp.MustCompile(`target_config_hash: \S+`)
	promote := func() (commit, config string) {
		commit = s.stageFor(1)
		s.run(0, "promotions apply", "2 promoted")
		s.run(0, applyProd)
		return commit, hash.FindString(s.read(shopSaas))
	}
	good, goodConfig := promote()
	s.edit(shopSaas, "    ref: main\n", "    ref: main\n    parameters: {REPLICAS: 2}\n")
	bad, badConfig := promote()
	if goodConfig == badConfig {
		t.Fatalf("both commits have %q", goodConfig)
	}

	want := s.replaced(s.read(shopSaas), bad, good, badConfig, goodConfig)
	s.run(0, rollBack, "shop-prod +"+bad[:7]+" -> "+good[:7], "shop-prod-two +"+bad[:7]+" -> "+good[:7])
	if got := s.read(shopSaas); got != want {
		t.Errorf("the saas file became:\n%s", got)
	}
	s.run(0, applyProd, "2 updated")
	s.run(0, "promotions apply", "0 promoted.*2 waiting")
}

func TestARollbackPinsABranchOfOneRepository(t *testing.T) {
	s := startRealShop(t)
	s.rollOut()
	cart := s.git.Create(t, "acme/cart")
	cart.Push(t, "main", map[string]string{"deploy/template.yml": "apiVersion: v1\nkind: Template\n" + service("cart")})
	s.edit(shopSaas, examplePin, "main", "    promotion: {auto: true, subscribe: [shop-stage-ok], soakDays: 1}\n",
		"- {name: cart, url: "+cart.URL+", path: /deploy/template.yml, targets: [{namespace: {$ref: /shop/shop-prod.yml}, ref: main}]}\n")
	good := s.release()
	s.run(0, applyProd)
	bad := s.release("port: 80", "port: 81")
	s.now = s.now.Add(time.Hour)
	s.run(0, applyProd)

	const shopAlone = rollBack + " --resource-template shop"
	s.run(1, rollBack, "several repositories .*one of shop, cart")
	s.run(1, rollBack+" --resource-template cart", "no record of an earlier good deploy")
	undo := s.edit(shopSaas, "parameters: {REPLICAS", "parameter: {REPLICAS")
	s.run(0, shopAlone+" --dry-run", `not deployed until you mend \S*saas.yml:\d+: unknown key`)
	undo()

	want := s.replaced(s.read(shopSaas), "ref: main #", "ref: "+good+" #")
	s.run(0, shopAlone, bad[:7]+" -> "+good[:7], "it stops following main")
	s.run(0, shopAlone, "its ref is "+good[:7]+" already")
	if got := s.read(shopSaas); got != want {
		t.Errorf("the saas file became:\n%s", got)
	}
	s.run(0, applyProd)
	s.wantImage("shop-prod", good)
}

func TestABusyStagePromotesAndARollbackStays(t *testing.T) {
	s := startRealShop(t)
	s.rollOut()
	good, bad := s.stageFor(10), s.stageFor(10)
	s.run(0, "promotions apply", "0 promoted")
	soaking := s.stageFor(10)
	s.run(0, "promotions apply", "-> "+good[:7])
	s.run(0, applyProd)
	s.run(1, rollBack, "no record of an earlier good deploy")
	s.now = s.now.Add(5 * time.Hour)
	s.run(0, "promotions apply", "-> "+bad[:7])
	s.run(0, applyProd)

	s.run(2, "deploy rollback --saas-file-name saas-shop --env-name production", "--reason")
	s.run(2, rollBack+" --to main", "hex digits")
	s.run(1, rollBack+" --env-name prod", `no target in an environment "prod"`)
	s.run(1, rollBack+" --env-name stage", "revert the change on that branch")
	s.run(1, rollBack+" --resource-template shp", `did you mean "shop"`)
	s.run(1, rollBack+" --to 1234567", "not the start of one of its good commits .*"+good[:7])
	s.run(1, rollBack+" --to "+examplePin, "has no commit")
	s.run(1, rollBack+" --to "+soaking, "the promotion gate would stop its deploy: .*has soaked")
	s.run(0, rollBack+" --dry-run --to "+good[:8], `\+ +ref: `+good, "Nothing was changed")
	s.wantProduction(bad)

	s.now = s.now.Add(time.Hour)
	s.run(0, rollBack, bad[:7]+" -> "+good[:7], "Commit and push")
	s.run(0, rollBack, "its ref is "+good[:7]+" already")
	s.run(0, applyProd)
	s.run(1, rollBack, "no record of an earlier good deploy")
	s.now = s.now.Add(48 * time.Hour)
	s.run(0, "promotions apply", "a person moved it to "+good[:7], "0 promoted")
	s.wantProduction(good)

	fix := s.stageFor(24)
	s.run(0, "promotions apply", "-> "+fix[:7])
	s.run(0, applyProd)
	s.edit(shopSaas, fix, good)
	s.run(0, "promotions apply", "a person moved it off "+fix[:7])

	s.run(0, "deploy history --kind rolled-back -o csv", `id\s+\S+,rolled-back,ann,saas-shop,production,.*`+good+`,false,Broken,rollback-\w+\s*(State.*\s*)?$`)
}

func TestAnSLOOfAnyNamespaceHoldsAPromotion(t *testing.T) {
	address := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	process := testenv.Start(t, "prometheus", nil, "--config.file="+os.DevNull, "--storage.tsdb.path="+t.TempDir(), "--web.listen-address="+address)
	s := startRealShop(t)
	s.rollOut()
	process.WaitFor(t, func() bool { return strings.Contains(process.Output(), "ready to receive") })
	const document = "data/shop/slo.yml"
	s.write(document, "$schema: /app-sre/slo-document-1.yml\nname: shop\nslos: [{name: up, expr: nothing, SLOTarget: 0.99}]\n"+
		"namespaces: [{namespace: {$ref: /shop/shop-stage.yml}, prometheusAccess: {url: 'http://"+address+"'}}]\n")
	s.edit(shopSaas, "    parameters: {REPLICAS", "    slos: [{$ref: /shop/slo.yml}]\n    parameters: {REPLICAS")
	s.run(0, "validate", `saas.yml:\d+: .*does not list namespace shop-prod`)

	commit := s.stageFor(1)
	s.run(0, "promotions apply", "has soaked")
	s.now = s.now.Add(23 * time.Hour)
	s.run(1, "promotions apply", `saas.yml:\d+: .*SLO up of shop cannot be measured in east/shop-stage: its query gives no data`)
	s.edit(document, "nothing", "vector(0.989)")
	s.run(0, "promotions apply -o json", `"reason": ?"slo-breached"`, `"value": ?0.989`)
	s.wantProduction(examplePin)
	s.run(0, "deploy status --env-name production", "unknown .*slo-breached", "promotion: .*0.989")
	s.run(0, rollBack+" --dry-run --to "+commit, "the triggers hold the rollback while one of its SLOs is breached")

	undo := s.edit("data/shop/app.yml", "resource: upstream", "resource: upstream, hotfixVersions: ['"+commit+"']")
	s.run(0, "promotions plan", "1 to promote")
	undo()
	s.edit(document, "0.989", "0.99")
	s.run(0, "promotions apply", "1 promoted")
	s.wantProduction(commit)
}
