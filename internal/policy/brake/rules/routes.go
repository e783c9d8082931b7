package rules

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"drover/internal/data/secret"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/brake"
	"drover/internal/runtime/notify"
)

const (
	// maxRoutes is how many routes one rule may have.
	maxRoutes = 20
	// maxChannelName is Slack's limit, in characters.
	maxChannelName = 80
)

var (
	// secretFields are those of a route that refer to a secret.
	secretFields = []string{"slackWebhook", "webhook", "token", "secret"}
	// secretSigns give away an address or a Slack token.
	secretSigns = regexp.MustCompile(`://|^\s*xox[a-z]-`)
)

type writtenRoute struct {
	SlackChannel text      `yaml:"slackChannel"`
	Token        secretRef `yaml:"token"`
	SlackWebhook secretRef `yaml:"slackWebhook"`
	Webhook      secretRef `yaml:"webhook"`
	Secret       secretRef `yaml:"secret"`
	Kinds        []text    `yaml:"kinds"`
}

func (p *parser) routes(list *yaml11.Node) (routes []brake.Route) {
	if list.IsNull() {
		return nil
	}
	at := problem.Pos{File: p.file, Line: list.Line}
	switch {
	case list.Kind != yaml11.Sequence:
		p.fail(at, "notify takes a list of routes, such as [{slackChannel: sre}]")
	case len(list.Items) > maxRoutes:
		p.fail(at, "a rule may have at most %d routes", maxRoutes)
	default:
		for _, item := range list.Items {
			if item.IsNull() || item.IsScalar() {
				p.fail(at, "a route needs one of slackChannel, slackWebhook and webhook")
			} else if !p.refusesSecrets("a route", item) {
				routes = append(routes, p.route(item))
			}
		}
	}
	return routes
}

// refusesSecrets comes before decoding, whose errors may quote a value.
func (p *parser) refusesSecrets(field string, node *yaml11.Node) (refused bool) {
	if node.IsNull() {
		return false
	}
	if node.IsScalar() && mayBeSecret(field, node.Text) {
		p.fail(problem.Pos{File: p.file, Line: node.Line},
			"%s must not hold an address or a secret; slackWebhook, webhook, token and secret take {path: ..., field: ...}, {env: NAME} or {file: PATH}", field)
		return true
	}
	for _, entry := range node.Entries {
		refused = p.refusesSecrets(entry.Key, entry.Value) || refused
	}
	for _, item := range node.Items {
		refused = p.refusesSecrets(field, item) || refused
	}
	return refused
}

func mayBeSecret(field, value string) bool {
	return slices.Contains(secretFields, field) || secretSigns.MatchString(value)
}

// withoutSecrets returns what the state may keep of routes. What it leaves out stays a mistake.
func withoutSecrets(field string, typed any) any {
	switch value := typed.(type) {
	case string:
		if mayBeSecret(field, value) {
			return "left://out"
		}
	case []any:
		for i, item := range value {
			value[i] = withoutSecrets(field, item)
		}
	case map[string]any:
		for key, inner := range value {
			value[key] = withoutSecrets(key, inner)
		}
	}
	return typed
}

func (p *parser) route(node *yaml11.Node) brake.Route {
	route := brake.Route{Source: problem.Pos{File: p.file, Line: node.Line}}
	var w writtenRoute
	before := len(p.mistakes)
	p.mistakes = append(p.mistakes, yaml11.Decode(node, &w, yaml11.Options{File: p.file, Strict: true})...)
	if entry, given := node.Entry("slackChannel"); given && entry.Value.IsNull() {
		p.fail(problem.Pos{File: p.file, Line: entry.Line}, "slackChannel has no value; a name that begins with # needs quotes")
	} else {
		p.blanks(node)
	}
	if len(p.mistakes) > before {
		return route
	}

	ref := func(field string, w yaml11.Located[secret.Ref]) brake.SecretRef {
		return brake.SecretRef(p.secret(field, w))
	}
	channel := strings.TrimSpace(w.SlackChannel.Value)
	route.To = brake.Destination{
		SlackChannel: strings.TrimPrefix(channel, "#"), Token: ref("token", w.Token), SlackWebhook: ref("slackWebhook", w.SlackWebhook),
		Webhook: ref("webhook", w.Webhook), Secret: ref("secret", w.Secret),
	}
	given := slices.DeleteFunc([]bool{w.SlackChannel.Set, w.SlackWebhook.Set, w.Webhook.Set}, func(set bool) bool { return !set })
	switch {
	case len(given) != 1:
		p.fail(route.Source, "a route needs exactly one of slackChannel, slackWebhook and webhook")
	case w.SlackChannel.Set && !isChannelName(channel):
		p.fail(w.SlackChannel.Pos, "slackChannel takes the name or id of one channel")
	case w.Token.Set && !w.SlackChannel.Set:
		p.fail(w.Token.Pos, "token goes with slackChannel")
	case w.Secret.Set && !w.Webhook.Set:
		p.fail(w.Secret.Pos, "secret goes with webhook")
	}
	if entry, listed := node.Entry("kinds"); listed && len(w.Kinds) == 0 {
		p.fail(problem.Pos{File: p.file, Line: entry.Line}, "kinds is empty; leave it out for the default ones")
	}
	route.Kinds = p.kinds(w.Kinds)
	return route
}

func (p *parser) kinds(written []text) (kinds []string) {
	var known []string
	for _, kind := range notify.KindNames() {
		known = append(known, string(kind))
	}
	for _, item := range written {
		kind := strings.TrimSpace(item.Value)
		if !slices.Contains(known, kind) {
			p.fail(item.Pos, "there is no kind of notification %q%s", kind, problem.Hint(kind, known))
		}
		kinds = append(kinds, kind)
	}
	return kinds
}

// isChannelName uses no pattern, since one that counts Unicode letters takes megabytes to compile.
func isChannelName(text string) bool {
	name := []rune(strings.TrimPrefix(text, "#"))
	foreign := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune("._-", r)
	}
	return len(name) > 0 && len(name) <= maxChannelName && !slices.ContainsFunc(name, foreign)
}
