package graphsim

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"drover/internal/sim/world"
)

var historyColumns = []string{"channel", "from", "to", "risks", "since", "until"}

// ReadHistory reads CSV in which a row is one edge with one set of risks, for a time.
// A release enters a channel with its first edge there.
func ReadHistory(path string) (Graph, error) {
	text, err := readText(path)
	if err != nil {
		return Graph{}, mistake(path, 0, err)
	}
	rows := csv.NewReader(bytes.NewReader(text))
	rows.FieldsPerRecord = -1
	if head, err := rows.Read(); err != nil || !slices.Equal(trimmed(head), historyColumns) {
		return Graph{}, mistake(path, 1, errors.New("the header must be "+strings.Join(historyColumns, ",")))
	}

	var edges []Edge
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if syntax, is := errors.AsType[*csv.ParseError](err); is {
			return Graph{}, mistake(path, syntax.StartLine, syntax.Err)
		}
		line, _ := rows.FieldPos(0)
		if len(edges) == maxEdges {
			return Graph{}, mistake(path, line, errTooManyEdges)
		}
		// Editors and spreadsheets leave rows with nothing in them.
		if row = trimmed(row); strings.Join(row, "") == "" {
			continue
		}
		edge, err := parseRow(row)
		if err != nil {
			return Graph{}, mistake(path, line, err)
		}
		edges = append(edges, edge)
	}
	if len(edges) == 0 {
		return Graph{}, mistake(path, 0, errors.New("it has no edges"))
	}
	return Graph{Releases: releasesOf(edges), Edges: edges}, nil
}

func trimmed(row []string) []string {
	for i := range row {
		row[i] = strings.TrimSpace(row[i])
	}
	return row
}

func parseRow(row []string) (e Edge, err error) {
	if len(row) != len(historyColumns) {
		return e, fmt.Errorf("the row has %d fields, and the header %d", len(row), len(historyColumns))
	}
	e = Edge{Channel: row[0], From: row[1], To: row[2]}
	if _, _, ok := ParseChannel(e.Channel); !ok {
		return e, fmt.Errorf("%q is not a channel such as stable-4.17", e.Channel)
	}
	if err := checkUpgrade(e.From, e.To); err != nil {
		return e, err
	}
	for word := range strings.FieldsSeq(row[3]) {
		name, always := strings.CutSuffix(word, "!")
		if name == "" {
			return e, errors.New("a risk has an exclamation mark and no name")
		}
		e.Risks = append(e.Risks, world.MadeUpRisk(name, always))
	}
	if row[4] != "" {
		e.Since, err = ParseTime(row[4])
	}
	if row[5] != "" && err == nil {
		e.Until, err = ParseTime(row[5])
	}
	if err == nil && !e.Until.IsZero() && e.Until.Before(e.Since) {
		err = fmt.Errorf("until, %s, is before since, %s", row[5], row[4])
	}
	return e, err
}

func releasesOf(edges []Edge) (releases []Release) {
	index := map[Release]int{}
	for _, e := range edges {
		for _, v := range [...]string{e.From, e.To} {
			key := Release{Channel: e.Channel, Version: v}
			if i, known := index[key]; !known {
				index[key] = len(releases)
				releases = append(releases, Release{e.Channel, v, e.Since})
			} else if e.Since.Before(releases[i].Since) {
				releases[i].Since = e.Since
			}
		}
	}
	return releases
}
