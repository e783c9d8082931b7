package trigger

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"drover/internal/delivery/trigger/plan"
	"drover/internal/lib/term"
	"drover/internal/runtime/state"
	"drover/internal/sim/registrytest"
)

func (w *world) imagesKey(names ...string) string {
	key := base
	for _, name := range names {
		key += "/" + w.registry.Host + "/acme/" + name
	}
	return key
}

func (w *world) build(names ...string) {
	for _, name := range names {
		w.registry.Push(w.t, "acme/"+name, w.head[:7])
	}
}

func TestACommitIsRecordedAtFirstSightAndFiresWhenItMoves(t *testing.T) {
	w := newWorld(t).only(plan.MovingCommits)
	w.shop(stage, prod+", disable: true")
	equal(t, w.pass(0, 0).Summary().Recorded, 1)
	equal(t, w.stored(plan.MovingCommits, base+"/main"), `"`+w.head+`"`)
	w.push()
	w.pass(1, 0)
	equal(t, w.runs.started[0].Reason, w.repo.URL+"/commit/"+w.head)
	equal(t, w.runs.started[0].Ref, w.head)
	w.pass(0, 0)
}

func TestAFirstCommitFiresAfterAGitOutage(t *testing.T) {
	w := newWorld(t).only(plan.MovingCommits)
	w.shop(stage)
	w.git.Fail("acme/shop", http.StatusForbidden)
	w.Init = true
	w.pass(0, 1)
	equal(t, w.stored(plan.MovingCommits, base+"/main"), "")
	w.Init = false
	w.pass(0, 1)
	w.git.Fail("acme/shop", 0)
	w.pass(1, 0)

	// A later outage loses nothing, and repeats nothing.
	w.git.Fail("acme/shop", http.StatusForbidden)
	w.pass(0, 1)
	w.git.Fail("acme/shop", 0)
	w.pass(0, 0)
}

func TestImagesFireOnceWhenTheLastIsBuilt(t *testing.T) {
	w := newWorld(t)
	w.Scope.Triggers = []plan.Trigger{plan.Images, plan.MovingCommits}
	w.shop(twoImages)
	key := w.imagesKey("api", "web")
	w.build("api", "web")
	equal(t, w.pass(0, 0).Summary().Recorded, 1)
	first := `"` + w.head[:7] + `"`
	equal(t, w.stored(plan.Images, key), first)

	w.push()
	w.build("api")
	api, web := w.registry.Host+"/acme/api:"+w.head[:7], w.registry.Host+"/acme/web:"+w.head[:7]
	var text strings.Builder
	w.pass(0, 0).WriteText(&text, term.Style{})
	contains(t, text.String(), "api in east/shop-stage waits: not built yet: "+web+"\n")
	equal(t, w.stored(plan.Images, key), first)

	w.build("web")
	w.pass(1, 0)
	equal(t, w.runs.started[0].Reason, w.repo.URL+"/commit/"+w.head+" build "+api+", "+web)
	equal(t, w.stored(plan.Images, key), `"`+w.head[:7]+`"`)
	w.pass(0, 0)
}

func TestTheOlderImageSpellingHasTheSameKeyAndHonoursHashLength(t *testing.T) {
	w := newWorld(t).only(plan.Images)
	w.saasFile("saas-shop", w.repo.URL, "  hash_length: 10", stage+", image: "+imageAPI)
	w.registry.Push(t, "acme/api", w.head[:10])
	w.pass(0, 0)
	equal(t, w.stored(plan.Images, w.imagesKey("api")), `"`+w.head[:10]+`"`)
}

func TestANewTargetFiresWhenItsFirstImageArrives(t *testing.T) {
	w := newWorld(t).only(plan.Images)
	w.shop(stage + ", images: [" + imageAPI + "]")
	w.pass(0, 0)
	equal(t, w.stored(plan.Images, w.imagesKey("api")), `""`)
	w.build("api")
	w.pass(1, 0)
}

func TestARegistryThatFailsIsAnErrorAndLosesNoImage(t *testing.T) {
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusServiceUnavailable} {
		w := newWorld(t).only(plan.Images)
		w.shop(twoImages)
		key := w.imagesKey("api", "web")
		w.registry.Fail(registrytest.Manifest, status)
		equal(t, w.pass(0, 1).Summary().Waiting, 0)
		equal(t, w.stored(plan.Images, key), `""`)

		w.registry.Fail(registrytest.Manifest, 0)
		w.build("api", "web")
		w.pass(1, 0)
		deployed := w.stored(plan.Images, key)

		w.push()
		w.registry.Fail(registrytest.Manifest, http.StatusForbidden)
		w.pass(0, 1)
		equal(t, w.stored(plan.Images, key), deployed)
	}
}

func TestAFirstBuildFiresAfterJenkinsRefused(t *testing.T) {
	var open atomic.Bool
	ci := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !open.Load() {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, `{"jobs":[{"name":"build","builds":[{"number":1,"result":"SUCCESS"}]}]}`)
	}))
	defer ci.Close()
	w := newWorld(t).only(plan.UpstreamJobs)
	w.write("ci", "/dependencies/jenkins-instance-1.yml", "name: ci\nserverUrl: "+ci.URL)
	w.shop(stage + ", upstream: {instance: {$ref: /ci.yml}, name: build}")
	w.pass(0, 1)
	open.Store(true)
	w.pass(1, 0)
}

func TestATagDoesNotSilentlyStandInForABranch(t *testing.T) {
	w := newWorld(t).only(plan.MovingCommits)
	w.repo.Tag(t, "master", w.head)
	w.repo.Tag(t, "stable", w.head)
	follow := func(ref string, errs int) string {
		w.shop(strings.Replace(stage, "ref: main", "ref: "+ref, 1))
		return w.pass(0, errs).AllProblems().Text()
	}
	contains(t, follow("master", 1), "only a tag of that name")
	contains(t, follow("stable", 0), "so the tag of that name is used")
	contains(t, follow("refs/heads/stable", 1), "there is no branch")
	equal(t, follow("refs/tags/master", 0), "")
}

func TestAMisspeltKeyHoldsItsTargetAlone(t *testing.T) {
	w := newWorld(t).only(plan.Configs)
	w.shop(stage, prod+", disabled: true")
	contains(t, w.pass(1, 1).AllProblems().Text(), `did you mean "disable"`)
	equal(t, w.runs.started[0].Environment, "stage")
	w.shop(stage, prod)
	w.pass(1, 0)
}

func TestOnlyANewSuccessfulBuildFires(t *testing.T) {
	var builds atomic.Value
	ci := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"jobs":[{"name":"build","builds":[%s]}]}`, builds.Load())
	}))
	defer ci.Close()
	w := newWorld(t).only(plan.UpstreamJobs)
	w.write("ci", "/dependencies/jenkins-instance-1.yml", "name: ci\nserverUrl: "+ci.URL)
	w.shop(stage + ", upstream: {instance: {$ref: /ci.yml}, name: build}")
	const at41 = `{"number": 41, "result": "SUCCESS"}`
	for _, c := range []struct {
		stored, newest, want string
		runs                 int
	}{
		{at41, `{"result":"SUCCESS","number":42}`, `{"number": 42, "result": "SUCCESS"}`, 1},
		{at41, `{"number":42,"result":"FAILURE"}`, at41, 0},
		{at41, `{"number":43,"result":null}`, at41, 0},
		{at41, `{"number":3,"result":"SUCCESS"}`, `{"number": 3, "result": "SUCCESS"}`, 1},
		{at41, at41, at41, 0},
		{"null", `{"number":7,"result":"FAILURE"}`, `{"number": 7, "result": "FAILURE"}`, 0},
		{"null", "", `{"number": 0, "result": null}`, 0},
		{`{"number": 0, "result": null}`, at41, at41, 1},
	} {
		w.put(plan.UpstreamJobs, base+"/ci/build", c.stored)
		builds.Store(c.newest)
		w.pass(c.runs, 0)
		equal(t, w.stored(plan.UpstreamJobs, base+"/ci/build"), c.want)
	}
	equal(t, w.runs.started[0].Reason, ci.URL+"/job/build/42")
}

func TestAllTriggersShareOneRunPerEnvironment(t *testing.T) {
	w := newWorld(t)
	w.shop(stage+", name: a", stage+", name: b", prod)
	w.pass(2, 0)
	w.push()
	w.shop(stage+", name: a, parameters: {A: 1}", stage+", name: b, parameters: {A: 1}", prod)
	w.pass(2, 0)
	contains(t, w.stored(plan.Configs, base+"/b"), `{\"A\":1}`)
	w.pass(0, 0)
}

func TestNamesThatJoinAlikeFireApart(t *testing.T) {
	w := newWorld(t).only(plan.Configs)
	w.write("env-stage", "/app-sre/environment-1.yml", "name: c")
	w.write("env-prod", "/app-sre/environment-1.yml", "name: b-c")
	w.saasFile("a-b", w.repo.URL, "", stage)
	w.saasFile("a", w.repo.URL, "", prod)
	w.pass(2, 0)
	equal(t, len(w.runs.started), 2)
}

func TestTheLastTargetOwnsASharedKey(t *testing.T) {
	w := newWorld(t)
	other := w.git.Create(t, "acme/other")
	commit := other.Push(t, "main", map[string]string{"a": "b"})
	w.saasFile("saas-shop", w.repo.URL, "- {name: api, url: '"+other.URL+"', path: /a.yml, targets: [{"+stage+"}]}", stage)
	equal(t, len(w.pass(1, 0).AllProblems()) > 0, true)
	equal(t, w.stored(plan.MovingCommits, base+"/main"), `"`+commit+`"`)
	w.pass(0, 0)
}

func TestBadInputFailsAloneWithItsPlace(t *testing.T) {
	w := newWorld(t)
	w.shop(stage)
	w.saasFile("both", w.repo.URL, "", twoImages+", image: "+imageAPI)
	w.saasFile("selector", w.repo.URL, "", "provider: dynamic, ref: main, namespaceSelector: {jsonPathSelectors: {include: ['namespace[?']}}")
	w.saasFile("gone", w.git.URL+"/acme/gone", "", stage)
	w.saasFile("short", w.repo.URL, "timeout: 5m", stage)
	text := w.pass(2, 4).AllProblems().Text()
	for _, place := range []string{"both.yml:12", "selector.yml:12", "gone.yml:12", "short.yml:13"} {
		contains(t, text, place)
	}
}

func TestACorruptValueFailsItsTargetAndIsKept(t *testing.T) {
	w := newWorld(t).only(plan.Configs)
	w.shop(stage, prod)
	w.put(plan.Configs, base, "{oops")
	contains(t, w.pass(1, 1).AllProblems().Text(), base+": the stored value is not JSON")
	doc, _ := w.Store.Get(t.Context(), plan.Configs.Integration()+"/"+base)
	equal(t, string(doc.Value), "{oops")
}

func TestAQuietPassAsksEachRepositoryOnceAndWritesNothing(t *testing.T) {
	w := newWorld(t)
	w.shop(twoImages, prod)
	w.saasFile("cart", w.repo.URL+".git", "", twoImages)
	w.saasFile("pinned", w.git.URL+"/acme/pinned", "", pinned("prod", "a"))
	w.build("api", "web")
	w.pass(4, 0)
	equal(t, w.registry.Requests()[registrytest.Manifest], 2)
	w.git.Requests()
	w.Store = &dying{Store: w.Store}
	w.pass(0, 0)
	equal(t, fmt.Sprint(w.git.Requests()), "map[acme/shop:1]")
	equal(t, len(w.registry.Requests()), 0)
}

func TestAnOlderReleasesConfigIsNeitherFiredNorRewritten(t *testing.T) {
	w := newWorld(t).only(plan.Configs)
	w.shop(stage)
	w.pass(1, 0)
	older := strings.Replace(w.stored(plan.Configs, base), `"slos": null`, `"image": null`, 1)
	w.put(plan.Configs, base, older)
	w.pass(0, 0)
	contains(t, w.stored(plan.Configs, base), `"image": null`)
}

func TestAnEmptyStoreIsRefusedUntilInit(t *testing.T) {
	for _, trigger := range []plan.Trigger{plan.Configs, plan.Images} { // Images has nothing to record.
		w := newWorld(t).only(trigger)
		w.Store = state.NewMemory()
		w.shop(stage)
		contains(t, w.Plan(t.Context(), w.input()).AllProblems().Text(), "apply will refuse")
		contains(t, w.pass(0, 1).AllProblems().Text(), "--init")
		w.Init = true
		w.pass(0, 0)
		w.Init = false
		w.pass(0, 0)
	}
}

func TestAnyRefMakesAValidLabel(t *testing.T) {
	equal(t, labelValue("main"), "main")
	equal(t, labelValue("refs/tags/v1.0+"), "refs-tags-v1.0")
	equal(t, labelValue(strings.Repeat("a", 64)), strings.Repeat("a", 63))
}
