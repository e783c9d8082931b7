package cli_test

import (
	"strings"
	"testing"
)

func TestPolicyWarnsOfAnEditThatTheSyncUndoes(t *testing.T) {
	x := newLabelsExample(t)
	x.run(0, "labels apply --only sync")
	wantText(t, x.run(0, "policy set blocks -b 4.20.4"), `shop.yml:8: .*blocked-versions, so the next label sync undoes`)
	wantText(t, x.run(0, "policy set cluster -c prod-1 -d 9"), `prod-1.yml:10: .*soak-days, so the next label sync undoes`)
	for _, lasting := range []string{"-c prod-1 -d 7", "-c prod-1 -m db", "-c stage-1 -s anytime -w shop"} {
		if out := x.run(0, "policy set cluster "+lasting); strings.Contains(out, "undoes") {
			t.Errorf("%s lasts, but got:\n%s", lasting, out)
		}
	}
}
