package yaml11

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"drover/internal/lib/problem"
)

// MaxSize is the most bytes that one input may have.
const MaxSize = 16 << 20

const (
	maxDepth = 200
	// Aliases may repeat this many nodes, and this much text, in one input.
	maxAliasNodes = 1_000_000
	maxAliasBytes = 4 * MaxSize
	// maxSearched is the largest input in which the exact line of a syntax error is looked for.
	maxSearched = 1 << 20
)

// Error is a mistake in the syntax of an input. Line is 0 if it concerns the whole.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

func errorAt(line int, format string, args ...any) error {
	return &Error{Line: line, Message: fmt.Sprintf(format, args...)}
}

// Problem places an error from reading or parsing a file, on its line if it has one.
func Problem(file string, err error) problem.Problem {
	if syntax, ok := errors.AsType[*Error](err); ok {
		return problem.New(problem.Pos{File: file, Line: syntax.Line}, "", "%s", syntax.Message)
	}
	return problem.New(problem.Pos{File: file}, "", "%v", err)
}

// Parse reads one YAML or JSON document. It returns nil if there is nothing but
// comments and space. Its errors are of type *Error.
func Parse(data []byte) (*Node, error) {
	docs, starts, err := parse(data)
	switch {
	case err != nil:
		return nil, err
	case len(docs) > 1:
		return nil, errorAt(starts[1], "a second document starts here; the file may hold only one")
	case len(docs) == 0 || isBlank(docs[0]):
		return nil, nil
	}
	return docs[0], nil
}

// ParseAll reads every document of an input, and leaves out the empty ones.
func ParseAll(data []byte) ([]*Node, error) {
	docs, _, err := parse(data)
	var filled []*Node
	for _, doc := range docs {
		if !isBlank(doc) {
			filled = append(filled, doc)
		}
	}
	return filled, err
}

func isBlank(n *Node) bool { return n.Kind == Null && n.Text == "" }

// parse returns the documents of an input and the lines on which they start.
func parse(data []byte) (docs []*Node, starts []int, err error) {
	data, err = ToUTF8(data)
	if err != nil {
		return nil, nil, err
	}
	if err := CheckValues(data); err != nil {
		return nil, nil, err
	}
	if len(data) >= largeInput {
		parsingLarge.Lock()
		defer parsingLarge.Unlock()
	}
	if looksLikeJSON(data) && json.Valid(data) {
		doc, err := readJSON(data)
		if err != nil {
			return nil, nil, err
		}
		return []*Node{doc}, []int{doc.Line}, nil
	}
	if err := checkPrintable(data); err != nil {
		return nil, nil, err
	}
	data, masked := maskSlashes(data)
	raw, err := parseYAML(bytes.NewReader(data))
	if err != nil {
		return nil, nil, locate(data, err)
	}
	c := converter{masked: masked}
	for _, doc := range raw {
		node, err := c.document(doc)
		if err != nil {
			return nil, nil, err
		}
		docs, starts = append(docs, node), append(starts, doc.Line)
	}
	return docs, starts, nil
}

func parseYAML(input io.Reader) (docs []*yaml.Node, err error) {
	// The library passes on panics of its own making; one odd file must not end the process.
	defer func() {
		if cause := recover(); cause != nil {
			docs, err = nil, fmt.Errorf("%v", cause)
		}
	}()
	decoder := yaml.NewDecoder(input)
	for {
		doc := new(yaml.Node)
		if err := decoder.Decode(doc); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, err
		}
		docs = append(docs, doc)
	}
}

var libraryPrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// locate finds the line of a syntax error. The library names the start of the
// enclosing block, or no line, so this looks for the fewest lines that fail alike.
func locate(data []byte, cause error) error {
	message := explain(libraryPrefix.ReplaceAllString(cause.Error(), ""))
	// The search parses some twenty times.
	if len(data) > maxSearched {
		line := 1
		if parts := libraryPrefix.FindStringSubmatch(cause.Error()); parts != nil && parts[1] != "" {
			line, _ = strconv.Atoi(parts[1]) // It is all digits.
		}
		return errorAt(line, "not valid YAML, here or further down: %s", message)
	}
	// With a blank line in front, the library's wording no longer depends on where the input ends.
	failure := func(end int) string {
		_, err := parseYAML(io.MultiReader(strings.NewReader("\n"), bytes.NewReader(data[:end])))
		return fmt.Sprint(err)
	}
	var ends []int
	end := 0
	for line := range bytes.Lines(data) {
		end += len(line)
		ends = append(ends, end)
	}
	whole := failure(len(data))
	line := 1 + sort.Search(len(ends)-1, func(i int) bool { return failure(ends[i]) == whole })
	if stray := problem.Stray(data, line); stray != "" {
		return errorAt(line, "not valid YAML: %s", stray)
	}
	// A key that is not followed by a true space trips the library only on the next line.
	if stray := problem.Stray(data, line-1); strings.Contains(stray, "invisible") {
		return errorAt(line-1, "not valid YAML: %s", stray)
	}
	return errorAt(line, "not valid YAML: %s", message)
}

// explain adds the usual cause to the library's more puzzling messages.
func explain(message string) string {
	switch message {
	case "did not find expected key", "did not find expected '-' indicator":
		return message + " (check the indentation and the quotes)"
	case "mapping values are not allowed in this context":
		return message + ` (check the indentation, and quote text that holds ": ")`
	case "found character that cannot start any token":
		return message + " (indent with spaces, and quote text that starts with @, % or `)"
	case "did not find expected alphabetic or numeric character":
		return message + " (quote text that starts with * or &, such as a schedule)"
	case "found unexpected end of stream":
		return "a quote is never closed"
	}
	return message
}
