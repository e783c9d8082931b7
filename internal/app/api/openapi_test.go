package api_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"drover/internal/app/api"
	"drover/internal/app/ordering"
	"drover/internal/policy/brake"
)

type parameter struct {
	Ref      string `json:"$ref"`
	Name, In string
}

type response struct {
	Ref     string `json:"$ref"`
	Content map[string]struct {
		Schema struct {
			Ref string `json:"$ref"`
		}
	}
}

type operation struct {
	Parameters []parameter
	Responses  map[string]response
}

type description struct {
	Info       struct{ Description string }
	Paths      map[string]map[string]operation
	Components struct {
		Parameters map[string]parameter
		Responses  map[string]response
		Schemas    map[string]struct{ Properties map[string]json.RawMessage }
	}
	raw []byte
}

var describedOnce = sync.OnceValues(func() (d description, err error) {
	text, err := os.ReadFile("openapi.yml")
	if err == nil {
		d.raw, err = yaml.YAMLToJSON(text)
	}
	if err == nil {
		err = json.Unmarshal(d.raw, &d)
	}
	return d, err
})

func described(t *testing.T) description {
	t.Helper()
	d, err := describedOnce()
	must(t, err)
	return d
}

// conforms holds a reply to the schema of its operation and status.
func conforms(t *testing.T, method, route string, status int, body []byte) {
	t.Helper()
	d := described(t)
	op, known := d.Paths[route][strings.ToLower(method)]
	if !known || route == "/openapi.yml" {
		return
	}
	r, listed := op.Responses[strconv.Itoa(status)]
	if !listed {
		r = op.Responses["default"]
	}
	if r.Ref != "" {
		r = d.Components.Responses[path.Base(r.Ref)]
	}
	whole, err := jsonschema.UnmarshalJSON(bytes.NewReader(d.raw))
	must(t, err)
	compiler := jsonschema.NewCompiler()
	must(t, compiler.AddResource("openapi.json", whole))
	schema, err := compiler.Compile("openapi.json" + r.Content["application/json"].Schema.Ref)
	must(t, err)
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err == nil {
		err = schema.Validate(value)
	}
	if err != nil {
		t.Errorf("%s %s gives %d with %s: %v", method, route, status, body, err)
	}
}

func TestTheDescriptionHasEachRouteWithItsParameters(t *testing.T) {
	d, got := described(t), map[string][]string{}
	for route, operations := range d.Paths {
		for method, op := range operations {
			var names []string
			for _, p := range op.Parameters {
				if p.Ref != "" {
					p = d.Components.Parameters[path.Base(p.Ref)]
				}
				if p.In == "query" {
					names = append(names, p.Name)
				}
			}
			slices.Sort(names)
			got[strings.ToUpper(method)+" "+route] = names
		}
	}
	want := map[string][]string{}
	for _, route := range api.Routes(nil) {
		want[route.Method+" "+route.Path] = api.QueryNames()[route.Method+" "+route.Path]
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("described: %v\nserved:    %v", got, want)
	}
}

func TestTheDescriptionHasEachField(t *testing.T) {
	for name, value := range map[string]any{"Request": ordering.Request{}, "Order": brake.Order{}, "Selector": brake.Selector{}, "Outcome": ordering.Outcome{}} {
		var want []string
		for field := range reflect.TypeOf(value).Fields() {
			if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag != "" && tag != "-" {
				want = append(want, tag)
			}
		}
		slices.Sort(want)
		if got := slices.Sorted(maps.Keys(described(t).Components.Schemas[name].Properties)); !slices.Equal(got, want) {
			t.Errorf("%s is described with %v, and has %v", name, got, want)
		}
	}
}

func TestTheDescriptionNamesTheDashboardsRoutes(t *testing.T) {
	s := newService(t).start()
	_, body := s.send(http.DefaultClient, "GET", api.Prefix+"/", "", "Authorization", "Bearer "+dashboardToken)
	var index struct{ Routes []string }
	must(t, json.Unmarshal(body, &index))
	if len(index.Routes) == 0 {
		t.Fatalf("no routes are listed: %s", body)
	}
	for _, route := range index.Routes {
		wantText(t, described(t).Info.Description, " /"+regexp.QuoteMeta(route)+"[ ,.]")
	}
}
