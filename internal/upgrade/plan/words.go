package plan

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"drover/internal/lib/timetext"
)

// maxNamed is how many clusters a message names before it counts the rest.
const maxNamed = 3

// When writes a time as messages do.
func When(t time.Time) string { return timetext.When(t) }

// figure rounds down, so that a version that still waits never reads as "7 of 7 days".
func figure(n float64) string {
	return strconv.FormatFloat(math.Floor(n*10+soakSlack)/10, 'f', -1, 64)
}

// Names lists the first few members, and counts the rest.
func Names(members []*Member) string {
	var list []string
	for _, m := range members[:min(len(members), maxNamed)] {
		list = append(list, m.Name)
	}
	text := strings.Join(list, ", ")
	if more := len(members) - len(list); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

func plural(n int, one, several string) string {
	if n == 1 {
		return one
	}
	return several
}

// explainFirst is the advice for a wait on other clusters.
func explainFirst(h Hold, _ Place) string {
	return "wait, or see why with: drover upgrades explain " + h.Members[0].Name
}

// poolStays ends the message of a hold that keeps a node pool back.
func (h Hold) poolStays() string {
	if h.Pool == "" {
		return ""
	}
	return ", so node pool " + h.Pool + " stays behind"
}

// after returns a text with something before it, or nothing for none.
func after(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}
