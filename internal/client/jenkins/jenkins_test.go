package jenkins_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"drover/internal/client/jenkins"
)

// serve returns the URL of a Jenkins that lives under a path and knows one user.
func serve(t *testing.T, reply string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch user, password, _ := r.BasicAuth(); {
		case user != "bot" || password != "s3cret":
			http.Error(w, password, http.StatusUnauthorized)
		case r.URL.Path != "/ci/api/json" || r.URL.Query().Get("tree") != "jobs[name,builds[number,result,actions[lastBuiltRevision[SHA1]]]]":
			http.NotFound(w, r)
		default:
			fmt.Fprint(w, reply)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/ci/"
}

const login = "[jenkins]\nuser = 'bot'\npassword = 's3cret'\n"

func TestNewestBuildOfEachJob(t *testing.T) {
	const actions = `[{}, null, {"lastBuiltRevision": {"SHA1": "library"}}, {"lastBuiltRevision": {"SHA1": "abc"}}, {"_class": "Cause"}]`
	url := serve(t, `{"jobs": [{"name": "built", "builds": [{"_class": "Build", "number": 42, "result": "SUCCESS", "actions": `+actions+`}, {"number": 41}]},
		{"name": "running", "builds": [{"number": 7, "result": null}]}, {"name": "new", "builds": []}, {"name": "folder"}]}`)
	want := map[string]jenkins.Build{
		"built":   {Number: 42, Result: "SUCCESS", Commit: "abc", Record: []byte(`{"_class": "Build", "actions": ` + actions + `, "commit_sha": "abc", "number": 42, "result": "SUCCESS"}`)},
		"running": {Number: 7, Record: []byte(`{"number": 7, "result": null}`)},
		"new":     {}, "folder": {},
	}
	// The secret's own URL wins over the instance's.
	for serverURL, token := range map[string]string{url: login, url + "elsewhere": login + "url = '" + url + "'"} {
		if got, err := jenkins.NewestBuilds(t.Context(), serverURL, token); !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func TestWhatCannotBeReadIsAnErrorWithoutTheSecret(t *testing.T) {
	for _, c := range []struct{ reply, token, want string }{
		{`{"jobs": []}`, "s3cret", "must be TOML"},
		{`{"jobs": []}`, strings.Replace(login, "s3cret", "old-s3cret", 1), "401"},
		{`{"jobs": []}`, strings.Repeat("s3cret.", 40) + "a = 1", "nested more than 32 deep"},
		{`<html>`, login, "not Jenkins's"},
		{`{}`, login, "not Jenkins's"},
		{`{"jobs": [{"name": "a", "builds": [{"result": "SUCCESS"}]}]}`, login, "not Jenkins's"},
	} {
		_, err := jenkins.NewestBuilds(t.Context(), serve(t, c.reply), c.token)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%v: got %v", c, err)
		}
	}
}
