package capi

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"drover/internal/lib/version"
	"drover/internal/lib/yaml11"
	"drover/internal/lib/yamledit"
)

// documentStart matches where a YAML document begins. No scalar may hold such a line.
var documentStart = regexp.MustCompile(`(?m)^---(\s|$)`)

// manifest is a file of any number of objects, with the place of one Cluster's version in it.
type manifest struct {
	src []byte
	// The Cluster's document is src[from:to], and path leads to the Cluster within it.
	from, to int
	path     yamledit.Path
	cluster  *yaml11.Node
	version  version.Version
}

func openManifest(src []byte, name key) (*manifest, error) {
	all, err := clustersIn(src)
	if err != nil {
		return nil, err
	}
	found := named(all, name)
	if len(found) == 0 {
		// The tool that applies it may give the namespace.
		found = named(all, key{name: name.name})
	}
	switch {
	case len(found) == 0:
		return nil, fmt.Errorf("it has no Cluster %s", name)
	case len(found) > 1:
		return nil, fmt.Errorf("it has Cluster %s twice, on lines %d and %d", name, found[0].line(), found[1].line())
	}
	m := found[0]
	text := textAt(m.cluster, "spec", "topology", "version")
	m.version = parse(text)
	if m.version.IsZero() {
		return nil, fmt.Errorf("line %d: the spec.topology.version of Cluster %s is %q, and not a version such as v1.33.4", m.line(), name, text)
	}
	return m, nil
}

func clustersIn(src []byte) (found []*manifest, err error) {
	bounds := []int{0}
	for _, match := range documentStart.FindAllIndex(src, -1) {
		bounds = append(bounds, match[0])
	}
	bounds = append(bounds, len(src))
	for i, from := range bounds[:len(bounds)-1] {
		document := manifest{src: src, from: from, to: bounds[i+1]}
		root, err := yaml11.Parse(src[from:document.to])
		if err != nil {
			return nil, document.placed(err)
		}
		add := func(n *yaml11.Node, path ...string) {
			if textAt(n, "kind") == "Cluster" && strings.HasPrefix(textAt(n, "apiVersion"), group+"/") {
				m := document
				m.cluster, m.path = n, path
				found = append(found, &m)
			}
		}
		add(root)
		if items := root.Get("items"); !items.IsNull() && strings.HasSuffix(textAt(root, "kind"), "List") {
			for j, item := range items.Items {
				add(item, "items", strconv.Itoa(j))
			}
		}
	}
	return found, nil
}

func named(all []*manifest, name key) []*manifest {
	return slices.DeleteFunc(slices.Clone(all), func(m *manifest) bool {
		return key{textAt(m.cluster, "metadata", "namespace"), textAt(m.cluster, "metadata", "name")} != name
	})
}

func textAt(n *yaml11.Node, path ...string) string {
	for _, field := range path {
		n = n.Get(field)
	}
	if n.IsNull() {
		return ""
	}
	return n.Text
}

func (m *manifest) linesBefore() int { return bytes.Count(m.src[:m.from], []byte("\n")) }

func (m *manifest) line() int { return m.linesBefore() + m.cluster.Line }

// placed makes the line of a mistake in the document one of the whole file.
func (m *manifest) placed(err error) error {
	if mistake, ok := errors.AsType[*yaml11.Error](err); ok && mistake.Line > 0 {
		return &yaml11.Error{Line: m.linesBefore() + mistake.Line, Message: mistake.Message}
	}
	return err
}

// with returns the file with the Cluster at another version, and all else as it was.
func (m *manifest) with(v version.Version) ([]byte, error) {
	edited, err := yamledit.Set(m.src[m.from:m.to:m.to], slices.Concat(m.path, yamledit.Path{"spec", "topology", "version"}), written(v))
	if err != nil {
		return nil, m.placed(err)
	}
	return slices.Concat(m.src[:m.from], edited, m.src[m.to:]), nil
}
