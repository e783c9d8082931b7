package brake

import (
	"drover/internal/lib/problem"
)

// Route sends the notifications about a rule's clusters somewhere.
type Route struct {
	Source problem.Pos
	To     Destination
	// Kinds is empty for the default ones.
	Kinds []string
}

// Destination has one of SlackChannel, SlackWebhook and Webhook.
type Destination struct {
	SlackChannel string `json:",omitzero"`
	// SlackWebhook and Webhook refer to addresses.
	SlackWebhook SecretRef `json:",omitzero"`
	Webhook      SecretRef `json:",omitzero"`
	// Token is the bot's, and Secret signs a webhook's posts. Either may be zero. Neither tells one destination from another.
	Token  SecretRef `json:"-"`
	Secret SecretRef `json:"-"`
}
