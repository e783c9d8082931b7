package desired

import (
	"cmp"
	"net/url"
	"strings"

	"drover/internal/data/appinterface"
	"drover/internal/data/secret"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

const addonAPILabel = "feature_flag_addon_service_version"

type (
	text        = yaml11.Located[string]
	secretField = yaml11.Located[secret.Ref]
)

type environmentFile struct {
	loginFields
	Name   text `yaml:"name,required"`
	URL    text `yaml:"url,required"`
	Labels yaml11.Isolated[struct {
		AddonAPI text `yaml:"feature_flag_addon_service_version"`
	}] `yaml:"labels"`
	Telemeter yaml11.Isolated[*telemeterFile] `yaml:"telemeter"`
}

type telemeterFile struct {
	BaseURL   text   `yaml:"baseUrl,required"`
	QueryPath string `yaml:"queryPath"`
	Auth      struct {
		loginFields
		Provider text        `yaml:"provider,required"`
		Token    secretField `yaml:"token"`
	} `yaml:"auth,required"`
}

type loginFields struct {
	ClientID text        `yaml:"accessTokenClientId"`
	TokenURL text        `yaml:"accessTokenUrl"`
	Secret   secretField `yaml:"accessTokenClientSecret"`
}

func (f loginFields) written() bool {
	return f.ClientID.Value != "" || f.TokenURL.Value != "" || f.Secret.Set
}

func (f loginFields) login(r *report) *Login {
	if f.ClientID.Value == "" {
		r.fail(origin{f.ClientID.Pos, "accessTokenClientId"}, "a login needs a client id")
	}
	return &Login{
		ClientID: f.ClientID.Value,
		TokenURL: webAddress(r, "accessTokenUrl", f.TokenURL),
		Secret:   secretRef(r, "accessTokenClientSecret", f.Secret),
	}
}

// webAddress does not quote a bad address, which may have a password in it.
func webAddress(r *report, field string, address text) string {
	u, err := url.Parse(address.Value)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		r.fail(origin{address.Pos, field}, "needs an address that starts with https:// or http://")
	}
	return address.Value
}

func secretRef(r *report, field string, ref secretField) secret.Ref {
	if err := ref.Value.Check(); err != nil {
		r.fail(origin{ref.Pos, field}, "%v", err)
	}
	return ref.Value
}

// LoadEnvironment reads the environment that a link leads to. It can be used only if no problem is an error.
func LoadEnvironment(tree *appinterface.Tree, link appinterface.Link) (*Environment, problem.List) {
	if link.Doc == nil || link.Doc.Schema != EnvironmentSchema {
		return nil, problem.List{problem.New(link.Pos, "", "needs a $ref to a file with the schema %s", EnvironmentSchema)}
	}
	var f environmentFile
	if problems := tree.Decode(link.Doc, &f); problems.Failed() {
		return nil, problems
	}
	loaded := f.load()
	return loaded.env, loaded.problems
}

// loadedEnvironment is an environment with the mistakes that its organizations have to answer for.
type loadedEnvironment struct {
	env                 *Environment
	problems, telemeter problem.List
}

func (f environmentFile) load() loadedEnvironment {
	subject := "environment " + f.Name.Value
	r, addons, health := &report{subject: subject}, &report{subject: subject}, &report{subject: subject}
	if strings.TrimSpace(f.Name.Value) == "" {
		r.fail(origin{f.Name.Pos, "name"}, "must not be empty")
	}
	env := &Environment{Name: f.Name.Value, URL: webAddress(r, "url", f.URL), Login: *f.login(r)}

	addons.adopt(f.Labels.Problems)
	api := f.Labels.Value.AddonAPI
	env.AddonAPI = cmp.Or(api.Value, "v2")
	if env.AddonAPI != "v1" && env.AddonAPI != "v2" {
		addons.fail(origin{api.Pos, "labels." + addonAPILabel}, "%q is neither v1 nor v2", api.Value)
	}
	env.AddonProblems = addons.problems

	health.adopt(f.Telemeter.Problems)
	if f.Telemeter.Value != nil && health.problems == nil {
		env.Telemeter = f.Telemeter.Value.load(health)
	}
	return loadedEnvironment{env: env, problems: r.problems, telemeter: health.problems}
}

func (f *telemeterFile) load(r *report) *Telemeter {
	t := &Telemeter{BaseURL: webAddress(r, "baseUrl", f.BaseURL), QueryPath: cmp.Or(f.QueryPath, "api/v1/query")}
	switch provider := f.Auth.Provider; provider.Value {
	case "bearer":
		t.Token = new(secretRef(r, "auth.token", f.Auth.Token))
	case "oidc":
		t.Login = f.Auth.login(r)
	default:
		r.fail(origin{provider.Pos, "auth.provider"}, "%q is not a provider%s", provider.Value, problem.Hint(provider.Value, []string{"bearer", "oidc"}))
	}
	if r.problems.Failed() {
		return nil
	}
	return t
}
