package saas

import (
	"fmt"

	"drover/internal/lib/problem"
	"drover/internal/lib/pyjson"
	"drover/internal/lib/yaml11"
)

// mangledNumbers refuses the parameters of one level that would be deployed in another spelling, as 1.10 would be as 1.1.
// Keeping the text in its place would change the config hash of a target that nobody has edited.
func mangledNumbers(level place) (problems problem.List) {
	parameters := level.node.Get("parameters")
	// A bundle no longer has what was typed.
	if parameters == nil || !level.doc.Local {
		return nil
	}
	for _, entry := range parameters.Entries {
		eachScalar(entry.Value, func(n *yaml11.Node) {
			if n.Kind != yaml11.Int && n.Kind != yaml11.Float {
				return
			}
			if read := numberText(n); read != n.Text {
				problems = append(problems, problem.New(level.pos(n.Line), "",
					"parameter %s: YAML reads %s as the number %s; write %[2]q to deploy it as typed, or %[3]s to keep the value as it is", entry.Key, n.Text, read))
			}
		})
	}
	return problems
}

func numberText(n *yaml11.Node) string {
	value := wholeNumbers(n.Value())
	if fraction, ok := value.(float64); ok {
		return pyjson.Float(fraction)
	}
	return fmt.Sprint(value)
}

func eachScalar(n *yaml11.Node, visit func(*yaml11.Node)) {
	if n == nil {
		return
	}
	if n.IsScalar() {
		visit(n)
	}
	for _, item := range n.Items {
		eachScalar(item, visit)
	}
	for _, entry := range n.Entries {
		eachScalar(entry.Value, visit)
	}
}
