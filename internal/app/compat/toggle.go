package compat

import (
	"encoding/json"
	"slices"
	"strings"
)

// features are Unleash's toggles. They are asked without a cluster or a user, and
// what would be left to chance, or is not understood, keeps an integration off.
type features []feature

type feature struct {
	Name       string     `json:"name"`
	Enabled    bool       `json:"enabled"`
	Strategies []strategy `json:"strategies"`
	Variants   []variant  `json:"variants"`
	Parents    []parent   `json:"dependencies"`
}

// parent is what a toggle demands of another.
type parent struct {
	Name string `json:"feature"`
	// Enabled is true where it is left out.
	Enabled  *bool    `json:"enabled"`
	Variants []string `json:"variants"`
}

type variant struct {
	Name string `json:"name"`
}

type strategy struct {
	Name       string `json:"name"`
	Parameters struct {
		Rollout json.RawMessage `json:"rollout"`
	} `json:"parameters"`
	Constraints []constraint `json:"constraints"`
	Variants    []variant    `json:"variants"`
}

type constraint struct {
	Context  string   `json:"contextName"`
	Operator string   `json:"operator"`
	Values   []string `json:"values"`
	Inverted bool     `json:"inverted"`
}

func (all features) named(name string) (feature, bool) {
	i := slices.IndexFunc(all, func(f feature) bool { return f.Name == name })
	if i < 0 {
		return feature{}, false
	}
	return all[i], true
}

func (all features) on(f feature) bool {
	return f.surelyOn() && !slices.ContainsFunc(f.Parents, func(p parent) bool { return !all.meets(p) })
}

func (all features) meets(p parent) bool {
	f, known := all.named(p.Name)
	switch {
	case !known || len(f.Parents) > 0: // Unleash allows one level of parents.
		return false
	case p.Enabled != nil && !*p.Enabled:
		return f.surelyOff()
	case len(p.Variants) == 0:
		return f.surelyOn()
	}
	return f.surelyOn() && !slices.ContainsFunc(f.possibleVariants(), func(v variant) bool { return !slices.Contains(p.Variants, v.Name) })
}

func (f feature) surelyOn() bool {
	return f.Enabled && (len(f.Strategies) == 0 || slices.ContainsFunc(f.Strategies, strategy.surelyOn))
}

func (f feature) surelyOff() bool {
	return !f.Enabled || len(f.Strategies) > 0 && !slices.ContainsFunc(f.Strategies, strategy.mayBeOn)
}

// possibleVariants returns those of the first strategy that is on, or else the toggle's own.
func (f feature) possibleVariants() []variant {
	own := f.Variants
	if len(own) == 0 {
		own = []variant{{Name: "disabled"}} // Unleash's name for no variant.
	}
	var possible []variant
	for _, s := range f.Strategies {
		switch {
		case !s.mayBeOn():
		case len(s.Variants) > 0:
			possible = append(possible, s.Variants...)
		default:
			possible = append(possible, own...)
		}
		if s.surelyOn() {
			return possible
		}
	}
	return append(possible, own...)
}

func (s strategy) rollsOutTo(percent string) bool {
	return s.Name == "flexibleRollout" && strings.Trim(string(s.Parameters.Rollout), `"`) == percent
}

func (s strategy) surelyOn() bool {
	forAll := s.Name == "default" || s.Name == "disableCluster" || s.rollsOutTo("100")
	return forAll && !slices.ContainsFunc(s.Constraints, func(c constraint) bool { return !c.holds() })
}

func (s strategy) mayBeOn() bool {
	forNone := s.Name == "enableCluster" || s.rollsOutTo("0")
	return !forNone && !slices.ContainsFunc(s.Constraints, func(c constraint) bool { return c.understood() && !c.holds() })
}

func (c constraint) understood() bool { return c.Operator == "IN" || c.Operator == "NOT_IN" }

func (c constraint) holds() bool {
	value, known := map[string]string{"appName": Reconcile, "environment": "default"}[c.Context]
	listed := known && slices.Contains(c.Values, value)
	return c.Operator == "IN" && listed != c.Inverted || c.Operator == "NOT_IN" && listed == c.Inverted
}
