package yaml11

import "sync"

const (
	maxValues = 1_000_000
	maxItems  = 100_000
	// From this size, parsing an input may take tens of MiB.
	largeInput = 256 << 10
)

// parsingLarge makes large inputs take turns, so that their peaks of memory do not add up.
var parsingLarge sync.Mutex

// CheckValues refuses YAML or JSON with too many keys and values, before a parser spends hundreds of bytes on each.
// It counts the marks that can bring one in, also inside text, as only a parser can tell where text ends.
func CheckValues(data []byte) error {
	marks := 0
	for i, b := range data {
		switch b {
		case ',', ':', '?', '[', '{':
			marks++
		case '-':
			// A dash before a visible ASCII character is part of a word.
			if i+1 < len(data) && (data[i+1] <= ' ' || data[i+1] > '~') {
				marks++
			}
		}
		if marks > maxValues {
			return errorAt(0, "the file has more than %d values, counted by its commas, colons, brackets and dashes", maxValues)
		}
	}
	return nil
}
