package graphsim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"drover/internal/lib/version"
)

// Read reads answers of an update service: a folder of CHANNEL.json or CHANNEL.json.gz files, or one file.
// The releases of a single file are in the channels that their metadata names, or else in the usual ones.
func Read(path string) (g Graph, err error) {
	if info, statErr := os.Stat(path); statErr != nil || !info.IsDir() {
		err = g.addFile(path, ownChannels)
		return g, err
	}
	files, err := os.ReadDir(path)
	if err != nil {
		return g, mistake(path, 0, err)
	}
	read := map[string]bool{}
	for _, file := range files {
		channel, isGraph := strings.CutSuffix(strings.TrimSuffix(file.Name(), ".gz"), ".json")
		// A plain file comes before its zipped twin, and wins.
		if !isGraph || strings.HasPrefix(channel, ".") || read[channel] {
			continue
		}
		read[channel] = true
		name := filepath.Join(path, file.Name())
		if _, _, ok := ParseChannel(channel); !ok {
			return g, mistake(name, 0, errors.New("it is not named after a channel, as stable-4.17.json is"))
		}
		if err := g.addFile(name, func(nodeJSON) []string { return []string{channel} }); err != nil {
			return g, err
		}
	}
	if len(read) == 0 {
		return g, mistake(path, 0, errors.New("the folder has no file such as stable-4.17.json or stable-4.17.json.gz"))
	}
	return g, nil
}

func ownChannels(n nodeJSON) []string {
	named := slices.DeleteFunc(strings.Split(n.Metadata.Channels, ","), func(name string) bool {
		_, _, ok := ParseChannel(name)
		return !ok
	})
	if len(named) == 0 {
		return UsualChannels(version.MustParse(n.Version))
	}
	return named
}

func (g *Graph) addFile(path string, channelsOf func(nodeJSON) []string) error {
	text, err := readText(path)
	if err != nil {
		return mistake(path, 0, err)
	}
	var doc document
	if err := json.Unmarshal(text, &doc); err != nil {
		offset, cause := explain(err, len(text))
		return mistake(path, 1+bytes.Count(text[:offset], []byte("\n")), cause)
	}
	if err := g.add(doc, channelsOf); err != nil {
		return mistake(path, 0, err)
	}
	return nil
}

// explain says where a text stops being a graph, and why.
func explain(err error, size int) (offset int, cause error) {
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		if int(syntax.Offset) >= size {
			return size, errors.New("it is cut off")
		}
		return int(syntax.Offset), fmt.Errorf("it is not JSON: %w", err)
	}
	if kind, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return min(int(kind.Offset), size), fmt.Errorf("it is no update graph: %q has an unexpected %s", kind.Field, kind.Value)
	}
	return 0, err
}

func (g *Graph) add(doc document, channelsOf func(nodeJSON) []string) error {
	if len(doc.Nodes) == 0 {
		return errors.New(`it has no "nodes"`)
	}
	channels := map[string][]string{}
	members := map[Release]bool{}
	for i, n := range doc.Nodes {
		if _, err := version.Parse(n.Version); err != nil {
			return fmt.Errorf("nodes[%d]: %w", i, err)
		}
		channels[n.Version] = channelsOf(n)
		for _, channel := range channels[n.Version] {
			release := Release{Channel: channel, Version: n.Version}
			g.Releases, members[release] = append(g.Releases, release), true
		}
	}

	edges, err := doc.edges()
	if err != nil {
		return err
	}
	for _, e := range edges {
		// As on a cluster, an edge counts only between releases of one channel.
		for _, e.Channel = range channels[e.From] {
			if members[Release{Channel: e.Channel, Version: e.To}] {
				g.Edges = append(g.Edges, e)
			}
		}
		if len(g.Edges) > maxEdges {
			return errTooManyEdges
		}
	}
	return nil
}

func (d document) edges() (edges []Edge, err error) {
	for i, ends := range d.Edges {
		if len(ends) != 2 || slices.Min(ends) < 0 || slices.Max(ends) >= len(d.Nodes) {
			return nil, fmt.Errorf("edges[%d] is not a pair of indexes into the %d nodes", i, len(d.Nodes))
		}
		e := Edge{From: d.Nodes[ends[0]].Version, To: d.Nodes[ends[1]].Version}
		if err := checkUpgrade(e.From, e.To); err != nil {
			return nil, fmt.Errorf("edges[%d]: %w", i, err)
		}
		edges = append(edges, e)
	}
	for i, group := range d.Conditional {
		if len(group.Risks) == 0 || slices.ContainsFunc(group.Risks, func(r riskJSON) bool { return r.Name == "" }) {
			return nil, fmt.Errorf("conditionalEdges[%d] does not name its risks", i)
		}
		risks := group.risks()
		for _, e := range group.Edges {
			if err := checkUpgrade(e.From, e.To); err != nil {
				return nil, fmt.Errorf("conditionalEdges[%d]: %w", i, err)
			}
			edges = append(edges, Edge{From: e.From, To: e.To, Risks: risks})
		}
	}
	return edges, nil
}
