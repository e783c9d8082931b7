package term

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

const (
	gap = "  "
	// minWrap is the narrowest last column that is still easier to read wrapped.
	minWrap = 30
)

// Cell is one field of a table.
type Cell struct {
	Text  string
	Color Color
}

// Table aligns rows of equal length. Its text is made Safe, and never cut.
type Table struct {
	Indent string
	rows   [][]Cell
	widths []int
}

// NewTable returns a table with a row of titles.
func NewTable(titles ...string) *Table {
	cells := make([]Cell, len(titles))
	for i, title := range titles {
		cells[i] = Cell{Text: title, Color: Bold}
	}
	t := &Table{}
	t.Add(cells...)
	return t
}

// Add appends a row.
func (t *Table) Add(cells ...Cell) {
	row := make([]Cell, len(cells))
	for i, cell := range cells {
		if i == len(t.widths) {
			t.widths = append(t.widths, 0)
		}
		row[i] = Cell{Text: Safe(cell.Text), Color: cell.Color}
		t.widths[i] = max(t.widths[i], utf8.RuneCountInString(row[i].Text))
	}
	t.rows = append(t.rows, row)
}

// Write prints the table without its empty columns. On a terminal the last column wraps under itself.
func (t *Table) Write(w io.Writer, style Style) {
	for _, row := range t.rows {
		line, used, last := t.Indent, len(t.Indent), len(row)-1
		for i, cell := range row[:last] {
			if t.widths[i] > 0 {
				line += style.Paint(cell.Color, cell.Text) + strings.Repeat(" ", t.widths[i]-utf8.RuneCountInString(cell.Text)) + gap
				used += t.widths[i] + len(gap)
			}
		}
		for _, piece := range wrap(row[last].Text, style.Width-used) {
			fmt.Fprintln(w, strings.TrimRight(line+style.Paint(row[last].Color, piece), " "))
			line = strings.Repeat(" ", used)
		}
	}
}

// Flush prints the rows and forgets them. Later rows line up with these, unless they need wider columns.
func (t *Table) Flush(w io.Writer, style Style) {
	t.Write(w, style)
	t.rows = nil
}

func wrap(text string, width int) []string {
	if width < minWrap {
		return []string{text}
	}
	var lines []string
	for word := range strings.SplitSeq(text, " ") {
		if last := len(lines) - 1; last >= 0 && utf8.RuneCountInString(lines[last]+word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
