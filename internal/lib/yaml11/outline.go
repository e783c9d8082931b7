package yaml11

import (
	"bytes"
	"encoding/json"

	"go.yaml.in/yaml/v3"
)

// IsJSON reports whether Parse reads this UTF-8 text as JSON.
func IsJSON(data []byte) bool { return looksLikeJSON(data) && json.Valid(data) }

// Outline returns the shape of a document as it was written, for editors; the
// input is UTF-8 without a byte order mark that Parse accepts. An alias is a
// String of style Alias, << and repeated keys are entries like any other, and
// tags and places are left out.
func Outline(data []byte) (*Node, error) {
	if IsJSON(data) {
		r := jsonReader{rest: data, repeats: true}
		return r.value(1)
	}
	data, masked := maskSlashes(data)
	docs, err := parseYAML(bytes.NewReader(data))
	if err != nil || len(docs) == 0 || len(docs[0].Content) == 0 {
		return nil, err
	}
	c := converter{masked: masked}
	return c.outline(docs[0].Content[0]), nil
}

func (c *converter) outline(raw *yaml.Node) *Node {
	node := &Node{Kind: String, Style: styleOf(raw), Text: c.text(raw)}
	switch raw.Kind {
	case yaml.AliasNode:
		node.Style = Alias
	case yaml.SequenceNode:
		node.Kind = Sequence
		for _, item := range raw.Content {
			node.Items = append(node.Items, c.outline(item))
		}
	case yaml.MappingNode:
		node.Kind = Mapping
		for i := 0; i+1 < len(raw.Content); i += 2 {
			node.Entries = append(node.Entries, Entry{Key: c.text(raw.Content[i]), Value: c.outline(raw.Content[i+1])})
		}
	default:
		if node.Style == Plain {
			node.Kind = plainKind(node.Text)
		}
	}
	return node
}
