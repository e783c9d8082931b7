package saas

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"drover/internal/data/appinterface"
	"drover/internal/lib/yaml11"
)

// Publishers returns the targets that publish a channel, without disabled and deleted ones.
// It fails where a file that cannot be used may hold another: a promotion must not pass for want of it.
func (s *Set) Publishers(channel string) (publishers []*Target, err error) {
	if file := s.unreadable(channel); file != "" {
		return nil, fmt.Errorf("%s cannot be read, and may publish %s", file, channel)
	}
	for _, f := range s.Files {
		if (f.Problems.Failed() || f.Incomplete) && (publishes(s.tree, f.doc.Root, channel, 0) || mention(f.unread, channel)) {
			return nil, fmt.Errorf("%s publishes %s, and its targets are not all known: %s", f.doc.File, channel, f.Problems[0].Message)
		}
		for _, t := range f.Targets {
			listed := slices.Contains(ptr.Deref(t.Promotion, Promotion{}).Publish, channel)
			switch {
			case t.Disable || t.Delete:
			case t.Held() && (listed || mention(t.slips.unread, channel)):
				return nil, fmt.Errorf("%s may publish %s, and is held: %s", t.Pos.Where(), channel, t.Mistakes[0].Message)
			case listed:
				publishers = append(publishers, t)
			}
		}
	}
	return publishers, nil
}

// unreadable returns a file that may be a saas file or a target, cannot be read, and mentions a word.
func (s *Set) unreadable(word string) string {
	for _, broken := range s.tree.Broken {
		if slices.Contains([]string{"", Schema, targetSchema}, broken.Schema) && broken.MayMatch(regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(word, "")))) {
			return broken.File
		}
	}
	return ""
}

// publishes looks for a channel in a saas file as it is written, and in the files of its targets.
func publishes(tree *appinterface.Tree, n *yaml11.Node, channel string, hops int) bool {
	if path, err := n.Ref(); err == nil && hops == 0 {
		doc, err := tree.Doc(path)
		if tree.Partial() && err != nil && !errors.Is(err, appinterface.ErrNotFound) {
			return true // It could not be fetched, and may be the publisher.
		}
		return doc != nil && doc.Schema == targetSchema && publishes(tree, doc.Root, channel, 1)
	}
	if list := n.Get("publish"); list != nil && slices.ContainsFunc(append([]*yaml11.Node{list}, list.Items...), func(item *yaml11.Node) bool { return item.Text == channel }) {
		return true
	}
	return slices.ContainsFunc(n.Items, func(item *yaml11.Node) bool { return publishes(tree, item, channel, hops) }) ||
		slices.ContainsFunc(n.Entries, func(e yaml11.Entry) bool { return publishes(tree, e.Value, channel, hops) })
}

// Versions returns what the file's app says about the commits of the target's repository.
func (t *Target) Versions() (c CodeComponent) {
	for _, component := range ptr.Deref(t.File.App, App{}).CodeComponents {
		if component.URL == t.Template.URL {
			c.BlockedVersions, c.HotfixVersions = append(c.BlockedVersions, component.BlockedVersions...), append(c.HotfixVersions, component.HotfixVersions...)
		}
	}
	return c
}
