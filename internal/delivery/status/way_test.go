package status

import (
	"fmt"
	"strings"
	"testing"
)

func TestWaysFollowTheChannels(t *testing.T) {
	result := &Result{}
	// Each is an app, a name, what it subscribes to and what it publishes.
	for _, line := range []string{
		"shop:prod:tested stage:", "shop:tools::", "shop:test:stage:tested", "shop:stage::stage", "shop:stage2::stage",
		"shop:db::db", "cart:prod:tested:", "loop:a:b:a", "loop:b:a:b", "lost:prod:nobody:",
	} {
		parts := strings.Split(line, ":")
		target := &Target{App: parts[0], Subscribe: strings.Fields(parts[2]), Publish: strings.Fields(parts[3])}
		target.Name = parts[1]
		result.Targets = append(result.Targets, target)
	}
	var got []string
	for _, way := range result.Ways() {
		text := way.App
		for _, stage := range way.Stages {
			text += fmt.Sprint(" ", stage.Channels)
			for _, target := range stage.Targets {
				text += " " + target.Name
			}
		}
		got = append(got, text)
	}
	const want = `cart [tested] prod
loop [b] a [a] b
lost [nobody] prod
shop [] stage stage2 [stage] test [tested stage] prod
shop [] db
shop [] tools`
	if text := strings.Join(got, "\n"); text != want {
		t.Errorf("got:\n%s", text)
	}
}
