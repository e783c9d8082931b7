package yaml11

import "go.yaml.in/yaml/v3"

// converter turns the library's nodes into ours, by the rules of YAML 1.1.
type converter struct {
	masked  bool
	anchors map[*yaml.Node]anchor
	// total is the weight of all so far with aliases spelt out; repeated is the aliases' share.
	total, repeated weight
	// deepest is the lowest level reached inside the anchor that is being read.
	deepest int
	// open counts the anchors around the current node.
	open int
}

type weight struct{ nodes, bytes int }

func (w weight) plus(o weight) weight  { return weight{w.nodes + o.nodes, w.bytes + o.bytes} }
func (w weight) minus(o weight) weight { return weight{w.nodes - o.nodes, w.bytes - o.bytes} }

type anchor struct {
	node   *Node
	weight weight
	height int
}

func (c *converter) document(doc *yaml.Node) (*Node, error) {
	c.anchors = map[*yaml.Node]anchor{}
	if len(doc.Content) == 0 {
		return &Node{Line: doc.Line, Column: doc.Column}, nil
	}
	return c.node(doc.Content[0], 1)
}

func (c *converter) node(raw *yaml.Node, depth int) (*Node, error) {
	if raw.Kind == yaml.AliasNode {
		return c.alias(raw, depth)
	}
	if raw.Anchor == "" {
		return c.build(raw, depth)
	}
	before, outer := c.total, c.deepest
	c.deepest = depth
	c.open++
	node, err := c.build(raw, depth)
	c.open--
	c.anchors[raw] = anchor{node, c.total.minus(before), c.deepest - depth}
	c.deepest = max(c.deepest, outer)
	return node, err
}

func (c *converter) alias(raw *yaml.Node, depth int) (*Node, error) {
	target, ok := c.anchors[raw.Alias]
	if !ok {
		return nil, errorAt(raw.Line, "the alias *%s must come after the whole value that it names, in the same document", raw.Value)
	}
	c.total, c.repeated = c.total.plus(target.weight), c.repeated.plus(target.weight)
	if c.repeated.nodes > maxAliasNodes || c.repeated.bytes > maxAliasBytes {
		return nil, errorAt(raw.Line, "aliases expand to more than %d values or %d MiB", maxAliasNodes, maxAliasBytes>>20)
	}
	return target.node, c.reach(depth+target.height, raw.Line)
}

func (c *converter) reach(depth, line int) error {
	c.deepest = max(c.deepest, depth)
	return checkDepth(depth, line)
}

func checkDepth(depth, line int) error {
	if depth > maxDepth {
		return errorAt(line, "values are nested more than %d deep", maxDepth)
	}
	return nil
}

func (c *converter) build(raw *yaml.Node, depth int) (*Node, error) {
	if err := c.reach(depth, raw.Line); err != nil {
		return nil, err
	}
	c.total = c.total.plus(weight{1, len(raw.Value)})
	node := &Node{Style: styleOf(raw), Shared: c.open > 0, Line: raw.Line, Column: raw.Column}
	var err error
	switch raw.Kind {
	case yaml.SequenceNode:
		node.Kind = Sequence
		node.Items, err = c.items(raw, depth+1)
	case yaml.MappingNode:
		node.Kind = Mapping
		node.Entries, err = c.entries(raw, depth+1)
	default:
		err = c.scalar(raw, node)
	}
	if err == nil && raw.Style&yaml.TaggedStyle != 0 {
		err = applyTag(node, raw.Tag)
	}
	if err == nil && (node.Kind == Int || node.Kind == Float) {
		err = checkNumber(node)
	}
	return node, err
}

func checkNumber(n *Node) error {
	if len(n.Text) > maxNumberLength {
		return errorAt(n.Line, "a number has more than %d digits; quote it if it is text", maxNumberLength)
	}
	return nil
}

func styleOf(raw *yaml.Node) Style {
	switch raw.Style &^ yaml.TaggedStyle {
	case yaml.SingleQuotedStyle:
		return SingleQuoted
	case yaml.DoubleQuotedStyle:
		return DoubleQuoted
	case yaml.LiteralStyle:
		return Literal
	case yaml.FoldedStyle:
		return Folded
	case yaml.FlowStyle:
		return Flow
	default:
		return Plain
	}
}

func (c *converter) scalar(raw *yaml.Node, node *Node) error {
	node.Kind, node.Text = String, c.text(raw)
	if raw.Style != 0 {
		return nil
	}
	if node.Text == "=" {
		return errorAt(raw.Line, "a bare = is not a value in YAML 1.1; put it in quotes")
	}
	node.Kind = plainKind(node.Text)
	return nil
}

func (c *converter) text(raw *yaml.Node) string {
	if c.masked {
		return unmaskSlashes(raw.Value, styleOf(raw))
	}
	return raw.Value
}

// applyTag gives a node the kind that its tag asks for.
func applyTag(node *Node, tag string) error {
	natural := node.Kind
	if node.IsScalar() {
		natural = plainKind(node.Text)
	}
	want, known := map[string]Kind{
		"!!null": Null, "!!bool": Bool, "!!int": Int, "!!float": Float, "!!seq": Sequence, "!!map": Mapping,
		"!!str": String, "!!timestamp": String, "!!binary": String,
	}[tag]
	switch {
	case !known:
		return errorAt(node.Line, "unknown tag %q; quote text that starts with !", tag)
	case want == natural, want == String && node.IsScalar(), want == Float && decimalPattern.MatchString(node.Text):
		node.Kind = want
		return nil
	}
	return errorAt(node.Line, "the value does not fit its tag %s", tag)
}

func (c *converter) items(raw *yaml.Node, depth int) ([]*Node, error) {
	items := make([]*Node, len(raw.Content))
	for i, item := range raw.Content {
		var err error
		items[i], err = c.node(item, depth)
		if err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (c *converter) entries(raw *yaml.Node, depth int) ([]Entry, error) {
	set := entrySet{entries: make([]Entry, 0, len(raw.Content)/2)}
	var merges []Entry
	for i := 0; i+1 < len(raw.Content); i += 2 {
		rawKey := raw.Content[i]
		key, err := c.key(rawKey, depth)
		if err != nil {
			return nil, err
		}
		value, err := c.node(raw.Content[i+1], depth)
		if err != nil {
			return nil, err
		}
		entry := Entry{Key: key, Line: rawKey.Line, Column: rawKey.Column, Value: value}
		if rawKey.Tag == "!!merge" {
			merges = append(merges, entry)
		} else {
			set.put(entry)
		}
	}
	// Of two << keys the later one wins, so it goes first.
	for i := len(merges) - 1; i >= 0; i-- {
		if err := merge(&set, merges[i]); err != nil {
			return nil, err
		}
	}
	return set.entries, nil
}

func (c *converter) key(raw *yaml.Node, depth int) (string, error) {
	if raw.Kind == yaml.ScalarNode && raw.Anchor == "" && raw.Style&yaml.TaggedStyle == 0 {
		c.total.bytes += len(raw.Value)
		return c.text(raw), nil
	}
	key, err := c.node(raw, depth)
	if err != nil {
		return "", err
	}
	if key.Kind == Sequence || key.Kind == Mapping {
		return "", errorAt(raw.Line, "a key must be text, not %s; quote text that starts with { or [", describe(key))
	}
	return key.Text, nil
}

// merge adds the keys that set lacks from the mappings under a << key.
func merge(set *entrySet, from Entry) error {
	sources := []*Node{from.Value}
	if from.Value.Kind == Sequence {
		sources = from.Value.Items
	}
	for _, source := range sources {
		if source.Kind != Mapping {
			return errorAt(from.Line, "<< takes a mapping or a list of mappings")
		}
		for _, entry := range source.Entries {
			if set.find(entry.Key) < 0 {
				set.put(entry)
			}
		}
	}
	return nil
}
