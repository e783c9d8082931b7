package cli_test

import (
	"strings"
	"testing"
	"time"
)

func TestTheServiceRunsDeploysItself(t *testing.T) {
	const both, alone = "run --once --jobs triggers,deploys", "run --once --jobs deploys"
	s := startRealShop(t)
	stopRollouts := s.rollOut()
	// No request could reach this provider.
	s.write("data/infra/ci.yml", "$schema: /openshift/cluster-1.yml\nname: ci\nserverUrl: https://127.0.0.1:1\n")
	s.edit("data/shop/shop-pipelines.yml", "/infra/east.yml", "/infra/ci.yml")
	s.release()
	s.run(1, both, "holds no trigger state")
	s.pass(0, "apply", "--init")
	s.run(2, both+" --webhook-url http://127.0.0.1:1", "cannot go with --queue or the deploys job")
	s.run(2, both+" --deploys-at-once 0", "deploys-at-once")
	wantNoDeploy := func(line string, patterns ...string) {
		t.Helper()
		if log := s.run(0, line, patterns...); strings.Contains(log, `"msg":"deploying"`) {
			t.Fatalf("%s has deployed", line)
		}
		s.wantNoWrite(line)
	}

	commit := s.release("port: 80", "port: 81")
	wantNoDeploy(both+" --dry-run", "would start a deploy")
	wantNoDeploy(alone, "only the deploys that triggers with --queue")
	s.run(0, both, "queued a deploy", `"deployed".*"environment":"stage".*`+commit+`.*"created":2`)
	s.wantImage("shop-stage", commit)
	s.writes()
	wantNoDeploy(both)

	commit = s.release("port: 80", "port: 82")
	s.run(0, "triggers apply --queue", "1 run started")
	wantNoDeploy(alone+" --dry-run", "would deploy")
	wantNoDeploy(alone + " --saas-file-name saas-cart")
	s.run(0, "upgrades freeze --covers triggers --environment stage --until 1h --reason Sale --by ann")
	wantNoDeploy(alone, "a deploy is held.*frozen until .*Sale")
	s.now = s.now.Add(2 * time.Hour)
	undo := s.edit(shopSaas, "managedResourceTypes: [Deployment, Service]\n", "")
	s.run(1, alone, `stays in the queue: .*saas.yml.*managedResourceTypes`)
	undo()
	s.run(0, alone, `"deployed"`)
	s.wantImage("shop-stage", commit)

	stopRollouts()
	url, news := listenForNews(t)
	s.release("port: 80", "port: 83")
	s.run(1, both+" --rollout-timeout 1s --notify-url "+url, `"ERROR","msg":"a deploy failed".*has not rolled out within`)
	wantText(t, heard(news), "deploy-failed.*saas-shop to stage failed.*Trigger: openshift-saas-deploy-trigger-images")
	s.writes()
	wantNoDeploy(both)
}
