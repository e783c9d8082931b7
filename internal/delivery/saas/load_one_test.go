package saas

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"drover/internal/data/appinterface"
	"drover/internal/data/settings"
	"drover/internal/sim/qontracttest"
)

// neighbours has saas-shop, the publisher of its channel, and two files that it has nothing to do with.
func neighbours(target string) files {
	all := shop("", target+", promotion: {subscribe: [ok]}")
	all["publisher.yml"] = saasFile("saas-tests", "", stage+", promotion: {publish: [ok]}")
	all["other.yml"] = saasFile("saas-other", "", "namespace: {$ref: /other-ns.yml}, ref: main")
	all["other-old.yml"] = saasFile("saas-old", "deprecated: true", stage)
	all["other-ns.yml"] = namespaceFile("other", "west", "prod")
	all["other-role.yml"] = datafile(roleSchema, "name: r")
	return all
}

func loadShop(t *testing.T, server *qontracttest.Server) (*Set, error) {
	t.Helper()
	tree, err := appinterface.Sparing(appinterface.Server(server.URL, "")).Load(t.Context(), SchemasOfOne()...)
	if err != nil {
		t.Fatal(err)
	}
	return LoadOne(t.Context(), tree, settings.Settings{HashLength: 7}, "saas-shop")
}

// wantAsFromAFolder compares what a deploy of saas-shop takes from the set.
func wantAsFromAFolder(t *testing.T, set *Set, all files) {
	t.Helper()
	facts := func(set *Set) (text string) {
		f := set.Files[slices.IndexFunc(set.Files, func(f *File) bool { return f.Name == "saas-shop" })]
		publishers, err := set.Publishers("ok")
		for _, target := range slices.Concat(f.Targets, publishers) {
			hash, _ := target.ConfigHash()
			text += target.Base() + " " + hash + "\n"
		}
		return fmt.Sprint(text, err, f.Problems, set.Rival(f, "saas-other"), set.Rival(f, "saas-old"), set.Rival(f, "saas-gone"))
	}
	equal(t, facts(set), facts(load(readTree(t, all))))
}

func TestOneFileIsReadWithoutTheOthers(t *testing.T) {
	all := neighbours(pinned)
	server := qontracttest.NewServer(t, writeData(t, all), "")
	set, err := loadShop(t, server)
	equal(t, err, nil)
	wantAsFromAFolder(t, set, all)
	if requests := strings.Join(server.TakeRequests(), "\n"); strings.Contains(requests, "other") || !strings.Contains(requests, "publisher.yml") {
		t.Errorf("requests:\n%s", requests)
	}
}

func TestOneFileGetsWhatItsSelectorOrAFailedQueryNeeds(t *testing.T) {
	mixed := with(neighbours(pinned), "target.yml", datafile(targetSchema, "name: b\nnamespace: {$ref: /stage.yml}\nref: main\npromotion: {publish: [ok]}"))
	mixed["mixed.yml"] = saasFile("saas-mixed", "", stage, "$ref: /target.yml")
	for _, all := range []files{neighbours(selecting("include: ['namespace[*]']")), mixed} {
		set, err := loadShop(t, qontracttest.NewServer(t, writeData(t, all), ""))
		equal(t, err, nil)
		wantAsFromAFolder(t, set, all)
	}
}

func TestWhatOneFileNeedsAndCannotGetIsAnError(t *testing.T) {
	server := qontracttest.NewServer(t, writeData(t, neighbours(selecting("include: ['namespace[*]']"))), "")
	for _, path := range []string{"other-ns.yml", "publisher.yml"} {
		server.SetFaults(qontracttest.Fault{Path: path, Status: http.StatusForbidden})
		if _, err := loadShop(t, server); err == nil {
			t.Errorf("no error without %s", path)
		}
	}
}
