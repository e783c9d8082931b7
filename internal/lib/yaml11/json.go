package yaml11

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"
)

const jsonSpace = " \t\r\n"

// ParseJSON is Parse for an input that has to be JSON.
func ParseJSON(data []byte) (*Node, error) {
	data, err := ToUTF8(data)
	if err != nil || len(bytes.TrimLeft(data, jsonSpace)) == 0 {
		return nil, err
	}
	if err := CheckValues(data); err != nil {
		return nil, err
	}
	if json.Valid(data) {
		return readJSON(data)
	}
	err = json.Unmarshal(data, new(json.RawMessage))
	line := 0
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line = lineAt(data, min(max(int(syntax.Offset)-1, 0), len(data)))
	}
	return nil, errorAt(line, "not valid JSON: %v", err)
}

func looksLikeJSON(data []byte) bool {
	data = bytes.TrimLeft(data, jsonSpace)
	return len(data) > 0 && (data[0] == '{' || data[0] == '[')
}

// jsonReader walks JSON that is known to be valid, for the places that encoding/json does not give.
type jsonReader struct {
	rest         []byte
	line, column int
	// repeats keeps every entry of a repeated key.
	repeats bool
}

func readJSON(valid []byte) (*Node, error) {
	r := jsonReader{rest: valid, line: 1, column: 1}
	return r.value(1)
}

// peek skips space and separators and returns the first byte of the next token.
func (r *jsonReader) peek() byte {
	for strings.IndexByte(jsonSpace+",:", r.rest[0]) >= 0 {
		if r.rest[0] == '\n' {
			r.line, r.column = r.line+1, 0
		}
		r.take(1)
	}
	return r.rest[0]
}

func (r *jsonReader) take(n int) []byte {
	token := r.rest[:n]
	r.rest, r.column = r.rest[n:], r.column+utf8.RuneCount(token)
	return token
}

func (r *jsonReader) value(depth int) (*Node, error) {
	first := r.peek()
	node := &Node{Line: r.line, Column: r.column}
	err := checkDepth(depth, r.line)
	if err != nil {
		return nil, err
	}
	switch first {
	case '{':
		node.Kind, node.Style = Mapping, Flow
		node.Entries, err = r.entries(depth + 1)
	case '[':
		node.Kind, node.Style = Sequence, Flow
		node.Items, err = r.items(depth + 1)
	case '"':
		node.Kind, node.Style = String, DoubleQuoted
		node.Text, err = r.text()
	default:
		node.Kind, node.Text = r.word()
		err = checkNumber(node)
	}
	if err != nil {
		return nil, err
	}
	return node, nil
}

func (r *jsonReader) entries(depth int) ([]Entry, error) {
	var set entrySet
	for r.take(1); r.peek() != '}'; {
		entry := Entry{Line: r.line, Column: r.column}
		var err error
		entry.Key, err = r.text()
		if err != nil {
			return nil, err
		}
		entry.Value, err = r.value(depth)
		if err != nil {
			return nil, err
		}
		if r.repeats {
			set.entries = append(set.entries, entry)
		} else {
			set.put(entry)
		}
	}
	r.take(1)
	return set.entries, nil
}

func (r *jsonReader) items(depth int) ([]*Node, error) {
	var items []*Node
	for r.take(1); r.peek() != ']'; {
		item, err := r.value(depth)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	r.take(1)
	return items, nil
}

func (r *jsonReader) text() (string, error) {
	end, escaped := 1, false
	for ; r.rest[end] != '"'; end++ {
		if r.rest[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	token := r.take(end + 1)
	if !escaped {
		return string(token[1:end]), nil
	}
	var text string
	if err := json.Unmarshal(token, &text); err != nil {
		return "", errorAt(r.line, "not valid JSON: %v", err)
	}
	return text, nil
}

// word reads a number, true, false or null.
func (r *jsonReader) word() (Kind, string) {
	end := bytes.IndexAny(r.rest, jsonSpace+",]}")
	if end < 0 {
		end = len(r.rest)
	}
	switch text := string(r.take(end)); {
	case text == "null":
		return Null, text
	case text == "true" || text == "false":
		return Bool, text
	case strings.ContainsAny(text, ".eE"):
		return Float, text
	default:
		return Int, text
	}
}
