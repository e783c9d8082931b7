package saas

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"

	"drover/internal/lib/pyjson"
	"drover/internal/lib/yaml11"
)

// Config is the document that the config trigger stores and that promotions hash.
// Its format is frozen: any change to it would change the hash of every target.
type Config struct {
	Name      *string         `json:"name"`
	Ref       string          `json:"ref"`
	Disable   *bool           `json:"disable"`
	Delete    *bool           `json:"delete"`
	URL       string          `json:"url"`
	Path      string          `json:"path"`
	Namespace configNamespace `json:"namespace"`
	Promotion *Promotion      `json:"promotion"`
	Upstream  *configUpstream `json:"upstream"`
	Images    []Image         `json:"images"`
	SLOs      []*SLODocument  `json:"slos"`

	// The parameters are strings that hold JSON.
	Parameters         *string `json:"parameters"`
	TemplateParameters *string `json:"rt_parameters"`
	FileParameters     *string `json:"saas_file_parameters"`

	Secrets         []configSecret[Secret]      `json:"secretParameters"`
	TemplateSecrets []configSecret[outerSecret] `json:"rt_secretparameters,omitempty"`
	FileSecrets     []configSecret[outerSecret] `json:"saas_file_secretparameters,omitempty"`

	ManagedResourceTypes []string        `json:"saas_file_managed_resource_types"`
	ManagedResourceNames []ResourceNames `json:"saas_file_managed_resource_names,omitempty"`
}

type named struct {
	Name string `yaml:"name,required" json:"name"`
}

type configServer struct {
	Name      string `json:"name"`
	ServerURL string `json:"serverUrl"`
}

type configNamespace struct {
	Name    string       `json:"name"`
	Cluster configServer `json:"cluster"`
	App     named        `json:"app"`
}

type configUpstream struct {
	Instance configServer `json:"instance"`
	Name     string       `json:"name"`
}

type configSecret[S Secret | outerSecret] struct {
	Name   string `json:"name"`
	Secret S      `json:"secret"`
}

// outerSecret is how the state spells the secrets of a template or a file.
type outerSecret struct {
	Path    string  `json:"path"`
	Field   string  `json:"field"`
	Version *int    `json:"version"`
	Format  *string `json:"q_format"`
}

// Config returns the target's config document.
func (t *Target) Config() (Config, error) {
	ns := t.Namespace
	c := Config{
		Name: t.written.Name, Ref: t.Ref, Disable: t.written.Disable, Delete: t.written.Delete,
		URL: t.Template.URL, Path: t.Template.Path,
		Namespace: configNamespace{ns.Name, configServer{ns.Cluster.Name, ns.Cluster.ServerURL}, named{ns.App.Name}},
		Promotion: t.Promotion, Images: t.Images, SLOs: t.SLOs,

		Secrets:         configSecrets[Secret](t.SecretParameters),
		TemplateSecrets: configSecrets[outerSecret](t.Template.SecretParameters),
		FileSecrets:     configSecrets[outerSecret](t.File.SecretParameters),

		ManagedResourceTypes: t.File.ManagedResourceTypes,
		ManagedResourceNames: t.File.ManagedResourceNames,
	}
	if u := t.Upstream; u != nil {
		c.Upstream = &configUpstream{configServer{u.Instance.Name, u.Instance.ServerURL}, u.Name}
	}
	var errs [3]error
	c.Parameters, errs[0] = parametersText(t.Parameters)
	c.TemplateParameters, errs[1] = parametersText(t.Template.Parameters)
	c.FileParameters, errs[2] = parametersText(t.File.Parameters)
	return c, errors.Join(errs[:]...)
}

// ConfigJSON returns the config document as the state holds it.
func (t *Target) ConfigJSON() ([]byte, error) {
	c, err := t.Config()
	if err != nil {
		return nil, err
	}
	return pyjson.Marshal(c)
}

// ConfigHash returns the target_config_hash.
func (t *Target) ConfigHash() (string, error) {
	body, err := t.ConfigJSON()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(body)
	return hex.EncodeToString(sum[:8]), nil
}

// SameConfig reports whether a stored document, of whichever release, says what the
// target's does. One that is not JSON counts as absent, and so as different.
func (t *Target) SameConfig(stored []byte) (bool, error) {
	body, err := t.ConfigJSON()
	if err != nil {
		return false, err
	}
	if string(body) == string(stored) {
		return true, nil
	}
	old := meaning(stored)
	return old != nil && reflect.DeepEqual(old, meaning(body)), nil
}

// meaning reduces a config document to what releases agree on. It is nil for anything else.
func meaning(body []byte) map[string]any {
	node, err := yaml11.ParseJSON(body)
	if err != nil {
		return nil
	}
	doc, _ := wholeNumbers(withoutNulls(node.Value())).(map[string]any)
	if image, ok := doc["image"]; ok && doc["images"] == nil {
		doc["images"] = []any{image}
		delete(doc, "image")
	}
	// Nulls stay here: a parameter set to null is deployed as None.
	for _, key := range []string{"parameters", "rt_parameters", "saas_file_parameters"} {
		if text, ok := doc[key].(string); ok {
			if parsed, err := yaml11.ParseJSON([]byte(text)); err == nil {
				doc[key] = wholeNumbers(parsed.Value())
			}
		}
	}
	return doc
}

func configSecrets[S Secret | outerSecret](parameters []SecretParameter) []configSecret[S] {
	var secrets []configSecret[S]
	for _, p := range parameters {
		secrets = append(secrets, configSecret[S]{p.Name, S(p.Secret)})
	}
	return secrets
}

func parametersText(parameters map[string]any) (text *string, err error) {
	if parameters != nil {
		body, err := pyjson.Compact(parameters)
		if err != nil {
			return nil, fmt.Errorf("parameters: %w", err)
		}
		compact := string(body)
		text = &compact
	}
	return text, nil
}

// wholeNumbers turns whole floats into integers, in place. qontract-server's
// JavaScript does that to all below 1e21, from where it writes an exponent.
func wholeNumbers(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for key, value := range v {
			v[key] = wholeNumbers(value)
		}
	case []any:
		for i, item := range v {
			v[i] = wholeNumbers(item)
		}
	case float64:
		if v != math.Trunc(v) || math.Abs(v) >= 1e21 {
			return v
		}
		n, _ := new(big.Int).SetString(strconv.FormatFloat(v, 'f', -1, 64), 10)
		if n.IsInt64() {
			return n.Int64()
		}
		return n
	}
	return v
}

// withoutNulls returns a copy of v without null-valued keys, at any depth.
func withoutNulls(v any) any {
	switch v := v.(type) {
	case map[string]any:
		kept := make(map[string]any, len(v))
		for key, value := range v {
			if value != nil {
				kept[key] = withoutNulls(value)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(v))
		for i, item := range v {
			kept[i] = withoutNulls(item)
		}
		return kept
	}
	return v
}
