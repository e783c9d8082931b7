package appinterface

import (
	"bytes"
	"strings"
)

// sniff returns the schema that a file declares without parsing it, so it works
// on malformed files too. It returns "" unless the declaration is beyond doubt:
// a top-level key, a simple path on the same line, and no second opinion.
func sniff(data []byte) string {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	schema := ""
	for from := 0; ; {
		found := bytes.Index(data[from:], []byte(schemaKey))
		if found < 0 {
			return schema
		}
		before := data[:from+found]
		from += found + len(schemaKey)
		if !endsAtTopLevel(before) {
			continue
		}
		value := declaredPath(data[from:])
		if value == "" || schema != "" && value != schema {
			return ""
		}
		schema = value
	}
}

// endsAtTopLevel reports whether a key that follows starts a line, or is the first of a JSON object.
func endsAtTopLevel(before []byte) bool {
	if n := len(before); n > 0 && (before[n-1] == '"' || before[n-1] == '\'') {
		before = before[:n-1]
	}
	return len(before) == 0 || before[len(before)-1] == '\n' || string(bytes.TrimSpace(before)) == "{"
}

// declaredPath reads the value from what follows a key's name.
func declaredPath(rest []byte) string {
	const longestLine = 512
	line, _, _ := bytes.Cut(rest[:min(len(rest), longestLine)], []byte("\n"))
	value, ok := strings.CutPrefix(strings.TrimLeft(string(line), `"' `), ":")
	if !ok {
		return ""
	}
	value = strings.TrimLeft(value, "\"' \t")
	if end := strings.IndexAny(value, "\"' \t\r"); end >= 0 {
		value = value[:end]
	}
	if !strings.HasPrefix(value, "/") || !hasDataExtension(value) || strings.Contains(value, `\`) {
		return ""
	}
	return value
}
