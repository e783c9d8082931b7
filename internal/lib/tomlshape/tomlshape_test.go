package tomlshape

import (
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

func TestCostlyShapesAreRefusedOnTheirLine(t *testing.T) {
	repeat := strings.Repeat
	for name, c := range map[string]struct{ text, want string }{
		"dotted key":        {"x = 1\n" + repeat("a.", maxDepth) + "a = 1", "nested"},
		"quoted parts":      {"x = 1\n" + repeat(`"a" . 'b'.`, maxDepth) + "a = 1", "nested"},
		"header":            {"x = 1\n[[" + repeat("a.", maxDepth) + "a]]", "nested"},
		"header and key":    {"[" + repeat("a.", maxDepth-1) + "a]\nb = 1", "nested"},
		"inline tables":     {"x = 1\na = " + repeat("{z = 1, a = ", maxDepth), "nested"},
		"lists":             {"x = 1\na = " + repeat("[1, ", maxDepth), "nested"},
		"after odd strings": {`x = ["""\"""#"""", '''a'''', "\\", '\']` + "\n" + repeat("a.", maxDepth) + "a = 1", "nested"},
		"long table":        {"[" + repeat("a", maxName) + "]\nb = 1", "longer than 1024 bytes"},
		"many tables":       {"x = 1\na = [" + repeat("{},", maxParts), "more than 100000 keys"},
	} {
		line, err := Check([]byte(c.text))
		if line != 2 || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got line %d, %v", name, line, err)
		}
	}
}

func TestValuesCommentsAndNeighboursAddNoDepth(t *testing.T) {
	noise := strings.Repeat("a.[{", maxName)
	for _, text := range []string{
		strings.Repeat("a.", maxDepth-1) + "a = 1.5",
		"# " + noise + "\na = '" + noise + "'\nb = \"\\\"" + noise + "\"",
		"a = '''\n" + noise + "\n'''\nb = \"\"\"\n\\\"\"\"\n" + noise + "\n\"\"\"",
		"a = [\n" + strings.Repeat("{b.c = [1.5]},\n[[2]],\n", 100) + "]",
		strings.Repeat("[[a.b]]\r\nc.d = {e = 1, f = 2}\r\n", 100),
	} {
		if _, err := Check([]byte(text)); err != nil {
			t.Errorf("%.40q: %v", text, err)
		}
		if err := toml.Unmarshal([]byte(text), new(any)); err != nil {
			t.Errorf("%.40q is not TOML: %v", text, err)
		}
	}
}
