package cli_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"drover/internal/delivery/manifest"
	"drover/internal/sim/kubetest"
)

type tektonParam struct {
	Name, Value string
	Default     *string
}

// tektonObject is what the test reads of a Pipeline or a Task.
type tektonObject struct {
	Spec struct {
		Params []tektonParam
		Tasks  []struct {
			TaskRef struct{ Name string }
			Params  []tektonParam
		}
		Steps []struct{ Args []string }
	}
}

// bindParams returns the variables of a Pipeline or Task. It demands a value for each parameter, and a parameter for each value.
func bindParams(t *testing.T, declared, given []tektonParam) map[string]string {
	t.Helper()
	values, variables := map[string]string{}, map[string]string{}
	for _, p := range given {
		values[p.Name] = p.Value
	}
	for _, p := range declared {
		value, set := values[p.Name]
		if !set && p.Default == nil {
			t.Fatalf("the parameter %s gets no value", p.Name)
		} else if !set {
			value = *p.Default
		}
		variables["$(params."+p.Name+")"] = value
		delete(values, p.Name)
	}
	if len(values) > 0 {
		t.Fatalf("these are not declared: %v", values)
	}
	return variables
}

func expandParams(t *testing.T, text string, variables map[string]string) string {
	return regexp.MustCompile(`\$\([^)]*\)`).ReplaceAllStringFunc(text, func(name string) string {
		value, known := variables[name]
		if !known {
			t.Fatalf("%s is unknown in %q", name, text)
		}
		return value
	})
}

// commandOf stands in for Tekton: it follows a run to its Pipeline and Task, and returns the step's arguments.
func (s *realShop) commandOf(run realShopRun) (args []string) {
	var pipeline, task tektonObject
	s.cluster.Must(s.t, http.MethodGet, kubetest.Path(realShopTekton("pipelines"))+"/"+run.Spec.PipelineRef.Name, "", &pipeline)
	var given []tektonParam
	for _, p := range run.Spec.Params {
		given = append(given, tektonParam{Name: p.Name, Value: p.Value})
	}
	variables := bindParams(s.t, pipeline.Spec.Params, given)
	variables["$(context.pipelineRun.name)"] = run.Metadata.Name
	use := pipeline.Spec.Tasks[0]
	for i, p := range use.Params {
		use.Params[i].Value = expandParams(s.t, p.Value, variables)
	}
	s.cluster.Must(s.t, http.MethodGet, kubetest.Path(realShopTekton("tasks"))+"/"+use.TaskRef.Name, "", &task)
	variables = bindParams(s.t, task.Spec.Params, use.Params)
	for _, arg := range task.Spec.Steps[0].Args {
		args = append(args, expandParams(s.t, arg, variables))
	}
	return args
}

// listenForNews returns a URL for --notify-url, and what is posted to it.
func listenForNews(t *testing.T) (string, <-chan string) {
	news := make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		news <- string(body)
	}))
	t.Cleanup(server.Close)
	return server.URL, news
}

func heard(news <-chan string) (all string) {
	for len(news) > 0 {
		all += <-news + "\n"
	}
	return all
}

func (s *realShop) wantImage(namespace, commit string) {
	s.t.Helper()
	if spec := fmt.Sprint(manifest.Get(s.live("deployments", namespace, "shop"), "spec")); !strings.Contains(spec, "acme/api:"+commit[:7]) {
		s.t.Fatalf("want %.7s in %s, which has %s", commit, namespace, spec)
	}
}

func TestTektonExampleRunsWhatTheTriggersAskFor(t *testing.T) {
	s := startRealShop(t)
	s.rollOut()
	s.cluster.CreateCRD(t, realShopTekton("tasks"), "Task", "")
	s.cluster.Must(t, http.MethodDelete, kubetest.Path(realShopTekton("pipelines"))+"/o-deploy-saas-shop", "", nil)
	for _, name := range []string{"pipeline.yml", "task.yml"} {
		text, err := os.ReadFile("../../../deploy/tekton/" + name)
		if err != nil {
			t.Fatal(err)
		}
		s.kubectlApply("shop-pipelines", string(text))
	}
	s.release()
	s.pass(0, "apply", "--init")
	url, news := listenForNews(t)

	for _, trace := range []bool{false, true} {
		commit := s.release("port: 80", fmt.Sprint("port: ", 81+len(fmt.Sprint(trace))))
		s.pass(0, "apply", fmt.Sprint("--include-trigger-trace=", trace))
		runs := s.runs()
		if len(runs) != 1 {
			t.Fatalf("the runs are %+v", runs)
		}
		s.streams(0, append(s.commandOf(runs[0]), "--notify-url", url)...)
		s.wantImage("shop-stage", commit)
		name, told := runs[0].Metadata.Name, heard(news)
		wantText(t, told, "succeeded.*PipelineRun: "+name, "https://console.east.example.com/k8s/ns/shop-pipelines/.*/"+name)
		if strings.Contains(told, "/commit/"+commit+" build ") != trace {
			t.Errorf("with the trace %v, the notification is %s", trace, told)
		}
		s.cluster.Must(t, http.MethodDelete, kubetest.Path(realShopTekton("pipelineruns"))+"/"+name, "", nil)
	}
}
