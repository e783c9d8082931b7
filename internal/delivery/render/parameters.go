package render

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"drover/internal/delivery/saas"
	"drover/internal/delivery/template"
	"drover/internal/lib/pyjson"
)

// maxValue bounds what parameters that refer to each other can grow to.
const maxValue = 16 << 20

// parameters keep the order in which their names first appeared.
type parameters struct {
	names  []string
	values map[string]any
	secret map[string]bool
}

func (p *parameters) set(name string, value any, secret bool) {
	if _, known := p.values[name]; !known {
		p.names = append(p.names, name)
	}
	p.values[name], p.secret[name] = value, secret
}

// merge takes each level's values over those of the level before.
func merge(levels []saas.Values, read func(saas.SecretParameter) (string, error)) (*parameters, error) {
	p := &parameters{values: map[string]any{}, secret: map[string]bool{}}
	for _, level := range levels {
		for _, name := range slices.Sorted(maps.Keys(level.Parameters)) {
			p.set(name, level.Parameters[name], false)
		}
		for _, secret := range level.SecretParameters {
			value, err := read(secret)
			if err != nil {
				return nil, fmt.Errorf("secret parameter %s (%s): %w", secret.Name, secret.Pos.Where(), err)
			}
			p.set(secret.Name, value, true)
		}
	}
	return p, nil
}

// flatten turns all but numbers and null into text, so that other values can refer to them.
func (p *parameters) flatten() error {
	for name, value := range p.values {
		switch value := value.(type) {
		case bool:
			p.values[name] = strconv.FormatBool(value)
		case map[string]any, []any:
			text, err := pyjson.Marshal(value)
			if err != nil {
				return fmt.Errorf("parameter %s: %w", name, err)
			}
			p.values[name] = string(text)
		}
	}
	return nil
}

func (p *parameters) substitute() error {
	for _, name := range p.names {
		value, isText := p.values[name].(string)
		for other, v := range p.values {
			text, ok := v.(string)
			if !ok || !isText {
				continue
			}
			if strings.Count(text, "${"+name+"}")*len(value) > maxValue {
				return fmt.Errorf("parameter %s grows past %d MiB", other, maxValue>>20)
			}
			p.values[other] = strings.ReplaceAll(text, "${"+name+"}", value)
		}
	}
	return nil
}

func (p *parameters) texts() map[string]string {
	texts := make(map[string]string, len(p.values))
	for name, value := range p.values {
		switch value := value.(type) {
		case nil:
			texts[name] = "None"
		case float64:
			texts[name] = pyjson.Float(value)
		default:
			texts[name] = fmt.Sprint(value)
		}
	}
	return texts
}

func (r *Renderer) parameters(ctx context.Context, t *saas.Target) (*parameters, error) {
	p, err := merge([]saas.Values{t.Namespace.Environment.Values, t.File.Values, t.Template.Values, t.Values}, func(p saas.SecretParameter) (string, error) {
		if err := t.File.CheckSecret(p, r.Unreviewed); err != nil {
			return "", err
		}
		value, err := r.Source.Secret(ctx, p.Secret.Ref())
		r.Mask.Add(value)
		return value, err
	})
	if err == nil && t.Template.Provider != saas.Helm {
		err = p.flatten()
	}
	if err != nil {
		return nil, err
	}
	// A secret may itself refer to other parameters, and is still one when those are filled in.
	err = p.substitute()
	for name, secret := range p.secret {
		if secret {
			r.Mask.Add(fmt.Sprint(p.values[name]))
		}
	}
	return p, err
}

// automatic returns the values for a template, with those that come from the commit and its image.
func (p *parameters) automatic(t *saas.Target, commit string, declared *template.Template, digestOf func(image string) (string, error)) (map[string]string, error) {
	values := p.texts()
	given := func(name string) bool { return p.values[name] != nil && values[name] != "" }
	if _, set := values["COMMIT_SHA"]; !set {
		values["COMMIT_SHA"] = commit
	}
	if !given("IMAGE_TAG") {
		values["IMAGE_TAG"] = commit[:min(t.HashLength(), len(commit))]
		if t.File.UseChannelInImageTag {
			if !given("CHANNEL") {
				return nil, errors.New("use_channel_in_image_tag needs the parameter CHANNEL; a template's default does not serve")
			}
			values["IMAGE_TAG"] = values["CHANNEL"] + "-" + values["IMAGE_TAG"]
		}
	}
	for _, name := range []string{"IMAGE_DIGEST", "REPO_DIGEST"} {
		if _, set := values[name]; set || !declared.Declares(name) {
			continue
		}
		if !given("REGISTRY_IMG") {
			return nil, fmt.Errorf("the template declares %s, which needs the parameter REGISTRY_IMG; a template's default does not serve", name)
		}
		digest, err := digestOf(values["REGISTRY_IMG"] + ":" + values["IMAGE_TAG"])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		values[name] = digest
		if name == "REPO_DIGEST" {
			values[name] = values["REGISTRY_IMG"] + "@" + digest
		}
	}
	return values, nil
}
