package graphsim

import (
	"encoding/json"
	"fmt"
	"slices"

	"drover/internal/sim/world"
)

// document is one channel's graph in the format of the update service.
type document struct {
	Version     int         `json:"version"`
	Nodes       []nodeJSON  `json:"nodes"`
	Edges       [][]int     `json:"edges"`
	Conditional []groupJSON `json:"conditionalEdges"`
}

type nodeJSON struct {
	Version  string `json:"version"`
	Payload  string `json:"payload"`
	Metadata struct {
		// Channels has commas between them.
		Channels string `json:"io.openshift.upgrades.graph.release.channels,omitempty"`
	} `json:"metadata"`
}

type groupJSON struct {
	Edges []edgeJSON `json:"edges"`
	Risks []riskJSON `json:"risks"`
}

type edgeJSON struct {
	From string `json:"from"`
	To   string `json:"to"`
}

type riskJSON struct {
	Name    string     `json:"name"`
	Message string     `json:"message"`
	URL     string     `json:"url"`
	Rules   []ruleJSON `json:"matchingRules"`
}

type ruleJSON struct {
	Type   string `json:"type"`
	PromQL struct {
		Query string `json:"promql"`
	} `json:"promql,omitzero"`
}

const alwaysRule = "Always"

// Node is a release as the update service shows it. Channels has commas between them.
type Node struct{ Version, Image, Channels string }

// Encode returns the update service's answer for one channel. Both ends of each edge must be among the nodes.
func Encode(nodes []Node, edges []Edge) []byte {
	doc := document{Version: 1, Nodes: make([]nodeJSON, len(nodes)), Edges: [][]int{}, Conditional: []groupJSON{}}
	index := map[string]int{}
	for i, n := range nodes {
		index[n.Version] = i
		doc.Nodes[i].Version, doc.Nodes[i].Payload, doc.Nodes[i].Metadata.Channels = n.Version, n.Image, n.Channels
	}
	groups := map[string]int{}
	for _, e := range edges {
		if len(e.Risks) == 0 {
			doc.Edges = append(doc.Edges, []int{index[e.From], index[e.To]})
			continue
		}
		key := fmt.Sprint(e.Risks)
		i, known := groups[key]
		if !known {
			i, groups[key] = len(doc.Conditional), len(doc.Conditional)
			doc.Conditional = append(doc.Conditional, newGroup(e.Risks))
		}
		doc.Conditional[i].Edges = append(doc.Conditional[i].Edges, edgeJSON{e.From, e.To})
	}
	// Strings and numbers always have a JSON form.
	text, _ := json.Marshal(doc)
	return text
}

func newGroup(risks []world.Risk) (group groupJSON) {
	for _, r := range risks {
		rule := ruleJSON{Type: alwaysRule}
		if !r.Always {
			rule.Type, rule.PromQL.Query = "PromQL", "vector(1)"
		}
		group.Risks = append(group.Risks, riskJSON{r.Name, r.Message, r.URL, []ruleJSON{rule}})
	}
	return group
}

func (g groupJSON) risks() (risks []world.Risk) {
	for _, r := range g.Risks {
		// A cluster goes by the first rule that it can evaluate.
		always := slices.IndexFunc(r.Rules, func(rule ruleJSON) bool { return rule.Type == alwaysRule }) == 0
		risks = append(risks, world.Risk{Name: r.Name, Message: r.Message, URL: r.URL, Always: always})
	}
	return risks
}
