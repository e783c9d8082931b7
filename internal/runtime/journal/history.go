package journal

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/term"
	"drover/internal/runtime/state"
)

// alignedRows is how many rows of text are held, to align them. A column may widen after each so many.
const alignedRows = 10_000

// Query asks for a part of the journal of upgrades. A zero time is no bound.
type Query struct {
	Filter       Filter
	Since, Until time.Time
	// Limit, if set, keeps only the latest so many.
	Limit int
}

// Search returns the search that answers the query.
func (q Query) Search(store state.Store) Search {
	return Search{Store: store, Since: q.Since, Until: q.Until, Wanted: q.Filter.Passes, Limit: q.Limit}
}

// Layout is how the entries of a book are printed.
type Layout struct {
	// None is said where there is no entry.
	None string
	// Titles and Cells make the text, and Columns and Row the CSV.
	Titles, Columns []string
	Cells           func(*Entry) []term.Cell
	Row             func(*Entry) []string
}

// History prints entries as it reads them, so that it never holds them all.
type History struct {
	Layout Layout
	// Each reads the entries, as Search.Each does.
	Each func(ctx context.Context, yield func(*Entry) bool) problem.List

	problems problem.List
}

// Problems returns those that the last printing met.
func (h *History) Problems() problem.List { return h.problems }

// WriteText prints a table, less the problems. The caller's buffer must keep a failed write.
func (h *History) WriteText(ctx context.Context, w io.Writer, style term.Style) {
	table, rows := term.NewTable(h.Layout.Titles...), 0
	h.problems = h.Each(ctx, func(e *Entry) bool {
		table.Add(h.Layout.Cells(e)...)
		rows++
		if rows%alignedRows == 0 {
			table.Flush(w, style)
		}
		return true
	})
	switch {
	case rows > 0:
		table.Flush(w, style)
	case !h.problems.Failed():
		fmt.Fprintln(w, h.Layout.None)
	}
}

// WriteCSV writes a header and a row for each entry. The caller's buffer must keep a failed write.
func (h *History) WriteCSV(ctx context.Context, w io.Writer) {
	out := csv.NewWriter(w)
	defer out.Flush()
	if out.Write(h.Layout.Columns) == nil {
		h.problems = h.Each(ctx, func(e *Entry) bool { return out.Write(asText(h.Layout.Row(e))) == nil })
	}
}

// asText changes a row so that its cells stay text in a spreadsheet and on a terminal.
func asText(row []string) []string {
	for i, cell := range row {
		// A spreadsheet would run such a cell as a formula.
		if trimmed := strings.TrimLeft(cell, " \t\r\n"); trimmed != "" && strings.ContainsAny(trimmed[:1], "=+-@") {
			cell = "'" + cell
		}
		row[i] = term.Safe(cell)
	}
	return row
}

// WriteJSON writes an object with the entries and the problems.
func (h *History) WriteJSON(ctx context.Context, w io.Writer) (err error) {
	out := bufio.NewWriter(w)
	var text bytes.Buffer
	encoder := json.NewEncoder(term.SafeJSON(&text))
	encoder.SetEscapeHTML(false)
	write := func(before, indent string, value any) error {
		text.Reset()
		text.WriteString(before)
		encoder.SetIndent(indent, "  ")
		if err := encoder.Encode(value); err != nil {
			return err
		}
		_, err := out.Write(bytes.TrimSuffix(text.Bytes(), []byte("\n")))
		return err
	}

	fmt.Fprint(out, "{\n  \"entries\": [")
	before, end := "\n    ", "]"
	h.problems = h.Each(ctx, func(e *Entry) bool {
		err = write(before, "    ", e)
		before, end = ",\n    ", "\n  ]"
		return err == nil
	})
	if err != nil {
		return err
	}
	if err := write(end+",\n  \"problems\": ", "  ", append(problem.List{}, h.problems...)); err != nil {
		return err
	}
	fmt.Fprint(out, "\n}\n")
	return out.Flush()
}
