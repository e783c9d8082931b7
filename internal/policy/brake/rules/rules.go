// Package rules reads rollout rules from datafiles. What it cannot read becomes a
// rule that holds every booking in its scope.
package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"drover/internal/data/appinterface"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/brake"
	"drover/internal/policy/rollout"
)

// Schema is that of a rules file.
const Schema = "/drover/rollout-rules-1.yml"

// signs are what gives a rules file away when its schema cannot be read.
var signs = regexp.MustCompile(`(?im)rollout.?rules|/drover/|(^|\{\s*)\W{0,3}rules["']?\s*:|^\s*freezes\s*:`)

// deliverySigns give away a rule that reaches beyond upgrades.
var deliverySigns = regexp.MustCompile(`(?i)\b(covers?|environment|saasFile)["']?\s*:|\b(trigger|promotion)s?\b`)

// Load returns every rule, and the mistakes in them. The rules of a file that a
// later source hides still count, or two folders with a rules.yml would lose a brake.
func Load(tree *appinterface.Tree) (all []brake.Rule, problems problem.List) {
	var l loader
	for _, layer := range tree.Layers() {
		l.layer(layer)
	}
	return l.rules, l.problems
}

// Alone reports whether a tree has rules and nothing else, so that the fleet must come from a login.
func Alone(tree *appinterface.Tree) bool {
	found, _ := Load(tree)
	return (len(found) > 0 || tree.Has(Schema)) && !slices.ContainsFunc(tree.Schemas(), func(schema string) bool { return !meant(schema) })
}

// meant reports whether a file of this schema was meant to hold rules.
func meant(schema string) bool {
	_, near := problem.Nearest(schema, []string{Schema})
	return near || strings.HasPrefix(schema, "/drover/") && schema != rollout.FleetSchema || strings.Contains(schema, "rollout-rules")
}

type loader struct {
	rules    []brake.Rule
	problems problem.List
}

// hold adds a rule that cannot be read.
func (l *loader) hold(at problem.Pos, scope brake.Selector, delivers bool, mistakes ...problem.Problem) {
	l.rules = append(l.rules, brake.Rule{Source: at, Match: scope, MayDeliver: delivers, Unreadable: problem.List(mistakes).Text()})
	l.problems = append(l.problems, mistakes...)
}

func (l *loader) layer(tree *appinterface.Tree) {
	for i, file := range tree.Broken {
		if meant(file.Schema) || file.Schema == "" && file.MayMatch(signs) {
			l.hold(problem.Pos{File: file.File}, brake.Selector{}, file.MayMatch(deliverySigns), tree.Problems[i])
		}
	}
	for _, schema := range tree.Schemas() {
		if schema != Schema && meant(schema) {
			l.misnamed(tree, schema)
		}
	}
	for _, doc := range tree.Docs(Schema) {
		l.file(doc)
	}
}

func (l *loader) misnamed(tree *appinterface.Tree, schema string) {
	var places []problem.Pos
	delivers := false
	for _, doc := range tree.Docs(schema) {
		delivers = delivers || mayDeliver(doc.Root)
		places = append(places, problem.Pos{File: doc.File, Line: doc.Root.Get("$schema").Line})
	}
	for _, file := range tree.Malformed(schema) {
		places = append(places, problem.Pos{File: file})
	}
	for _, at := range places {
		l.hold(at, brake.Selector{}, delivers, problem.New(at, "", "this drover does not know the $schema %s; rules take %s, and fleets %s", schema, Schema, rollout.FleetSchema))
	}
}

func mayDeliver(n *yaml11.Node) bool { return deliverySigns.MatchString(fmt.Sprint(n.Value())) }

func (l *loader) file(doc *appinterface.Doc) {
	var f file
	if mistakes := yaml11.Decode(doc.Root, &f, yaml11.Options{File: doc.File, Strict: true}); len(mistakes) > 0 {
		l.hold(problem.Pos{File: doc.File}, brake.Selector{}, mayDeliver(doc.Root), mistakes...)
	}
	for _, node := range f.Rules {
		if node == nil {
			continue
		}
		switch rule, mistakes := parse(node, doc.File); {
		case len(mistakes) > 0:
			l.hold(rule.Source, rule.Match, mayDeliver(node), mistakes...)
		default:
			l.rules = append(l.rules, rule)
		}
	}
}
