// Package plan decides which announcements are due, and which versions are written back.
package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Integration is qontract-reconcile's name for announcements, and begins their keys.
const Integration = "openshift-upgrade-watcher"

// Kind is what a message announces.
type Kind string

// The kinds.
const (
	Started    Kind = "started"
	NewVersion Kind = "new-version"
)

// Message is one announcement. Its key, body and text are qontract-reconcile's, so that neither repeats the other.
type Message struct {
	Kind    Kind   `json:"kind"`
	Cluster string `json:"cluster"`
	Version string `json:"version"`
	Key     string `json:"key"`
}

// Upgrade is one that a cluster has booked or begun.
type Upgrade struct {
	// At is the time as its source wrote it. It is part of a key, and so is never reformatted.
	At, Version string
}

// Start returns the message about an upgrade, and whether its time has come.
func Start(cluster string, u Upgrade, now time.Time) (m Message, begun bool, err error) {
	at, err := time.Parse(time.RFC3339, u.At)
	if err != nil {
		return m, false, fmt.Errorf("the time of its upgrade, %q, is not like 2026-03-02T10:00:00Z", u.At)
	}
	if !at.Before(now) {
		return m, false, nil
	}
	if u.Version == "" {
		return m, false, fmt.Errorf("its upgrade at %s names no version", u.At)
	}
	return Message{Kind: Started, Cluster: cluster, Version: u.Version, Key: key(cluster, u.At+"1")}, true, nil
}

// Arrival returns the message about the version in a cluster's file.
func Arrival(cluster, version string) Message {
	return Message{Kind: NewVersion, Cluster: cluster, Version: version, Key: key(cluster, version)}
}

func key(cluster, event string) string { return Integration + "/" + cluster + "-" + event }

// value is what the key holds once the message is out. For a start that is null, which does not mean absent.
func (m Message) value() any {
	if m.Kind == Started {
		return nil
	}
	return m.Version
}

// Body is the document that marks the message as announced.
func (m Message) Body() []byte {
	// Null and strings always marshal.
	body, _ := json.Marshal(m.value())
	return body
}

// Announced reports whether the document at the message's key marks it as announced.
func (m Message) Announced(stored []byte) (bool, error) {
	var value any
	if json.Unmarshal(stored, &value) != nil {
		return false, errors.New("it is not JSON")
	}
	return value == m.value(), nil
}

// Handle is that of the Slack user group that the message mentions.
func (m Message) Handle() string { return m.Cluster + "-cluster" }

var markup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'")

// Text is the message in Slack's markup. With an empty group id it mentions nobody.
func (m Message) Text(groupID string) string {
	cluster, version := markup.Replace(m.Cluster), markup.Replace(m.Version)
	greeting, address := "Heads up!", ""
	if groupID != "" {
		mention := "<!subteam^" + markup.Replace(groupID) + ">"
		greeting, address = "Heads up "+mention+"!", mention+": "
	}
	if m.Kind == Started {
		return fmt.Sprintf("%s cluster `%s` is currently being upgraded to version `%s`", greeting, cluster, version)
	}
	return fmt.Sprintf("%scluster `%s` is now running version `%s`", address, cluster, version)
}
