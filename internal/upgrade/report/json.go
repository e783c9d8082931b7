package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"slices"

	"drover/internal/lib/term"
	"drover/internal/upgrade"
)

// WritePlanJSON writes a plan, or what an apply made of one.
func WritePlanJSON(w io.Writer, result *upgrade.Result) error {
	o := newObject(w)
	o.field("at", stamp(result.At))
	o.field("applied", result.Applied)
	o.field("summary", Summarize(result))
	list(o, "brakes", slices.Values(Brakes(result)))
	list(o, "actions", Actions(result))
	list(o, "clusters", Clusters(result, Filter{}))
	list(o, "problems", slices.Values(result.AllProblems()))
	return o.close()
}

// WriteStatusJSON writes the clusters that pass a filter.
func WriteStatusJSON(w io.Writer, result *upgrade.Result, filter Filter) error {
	o := newObject(w)
	o.field("at", stamp(result.At))
	o.field("summary", Summarize(result))
	list(o, "brakes", slices.Values(Brakes(result)))
	list(o, "clusters", Clusters(result, filter))
	if result.Deadline != nil {
		o.field("deadline", result.Deadline)
	}
	o.field("coverage", coverageOf(result))
	if filter.All {
		list(o, "uncovered", uncovered(result))
	}
	list(o, "problems", slices.Values(result.AllProblems()))
	return o.close()
}

// object streams one JSON object, with a line for each item of a list. It keeps its first error.
type object struct {
	out     *bufio.Writer
	item    bytes.Buffer
	encoder *json.Encoder
	opener  string
	err     error
}

func newObject(w io.Writer) *object {
	o := &object{out: bufio.NewWriterSize(w, 64<<10), opener: "{"}
	o.encoder = json.NewEncoder(term.SafeJSON(&o.item))
	o.encoder.SetEscapeHTML(false)
	return o
}

func (o *object) text(s string) {
	if o.err == nil {
		_, o.err = o.out.WriteString(s)
	}
}

func (o *object) value(v any) {
	o.item.Reset()
	if o.err == nil {
		o.err = o.encoder.Encode(v)
	}
	if o.err == nil {
		_, o.err = o.out.Write(bytes.TrimSuffix(o.item.Bytes(), []byte("\n")))
	}
}

func (o *object) key(name string) {
	o.text(o.opener + "\n  \"" + name + "\": ")
	o.opener = ","
}

func (o *object) field(name string, v any) {
	o.key(name)
	o.value(v)
}

func list[T any](o *object, name string, items iter.Seq[T]) {
	o.key(name)
	o.text("[")
	before, end := "\n    ", "]"
	for item := range items {
		o.text(before)
		o.value(&item)
		before, end = ",\n    ", "\n  ]"
	}
	o.text(end)
}

func (o *object) close() error {
	o.text("\n}\n")
	if o.err != nil {
		return o.err
	}
	return o.out.Flush()
}
