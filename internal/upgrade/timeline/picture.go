package timeline

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/term"
	"drover/internal/lib/version"
	"drover/internal/upgrade/plan"
)

const (
	// PageWidth is the most columns that a picture takes.
	PageWidth = 100
	// nameWidth and plotWidth leave room on the page for the version that ends a row.
	nameWidth, plotWidth = 24, 64
	// mostRows keeps a large fleet's picture readable; the JSON has every cluster.
	mostRows, mostRowsPerSector = 60, 20
	day                         = 24 * time.Hour
	// shades darken as versions get newer. Letters take over when they run out.
	shades = "·░▒▓█▚▄▀abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// picture lays a chart out: a row for each cluster, and time across.
type picture struct {
	*Chart
	style term.Style
	// column is the time that one character stands for.
	column          time.Duration
	columns, margin int
	// versions are those that some cluster ran, oldest first.
	versions []version.Version
}

// Draw shows the versions moving through the sectors, in at most 100 columns.
func (c *Chart) Draw(w io.Writer, style term.Style) {
	charts := c.byStream()
	if len(charts) == 0 {
		fmt.Fprintln(w, "No cluster has an upgrade policy that could be read.")
	}
	for i, chart := range charts {
		if i > 0 {
			fmt.Fprintln(w)
		}
		if len(charts) > 1 {
			fmt.Fprintln(w, style.Paint(term.Bold, "Stream "+string(chart.Tracks[0].stream)))
		}
		newPicture(chart, style).write(w)
	}
}

func (p *picture) write(w io.Writer) {
	p.writeLanes(w, "", p.dates())
	p.writeLanes(w, "releases", p.releases())
	var sectors [][]*Track
	for rest := p.Tracks; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Org == rest[0].Org && rest[n].Sector == rest[0].Sector {
			n++
		}
		sectors, rest = append(sectors, rest[:n]), rest[n:]
	}
	for _, tracks := range sectors {
		p.writeSector(w, tracks, min(max(mostRows/len(sectors), 2), mostRowsPerSector))
	}
	fmt.Fprintln(w)
	p.writeLegend(w)
}

func newPicture(c *Chart, style term.Style) *picture {
	p := &picture{Chart: c, style: style, margin: len("releases")}
	length := c.End.Sub(c.Start)
	// A column is a whole share or multiple of a day, so that dates fall on columns.
	for p.column = time.Hour; p.column*plotWidth < length || day%p.column != 0 && p.column%day != 0; {
		p.column += time.Hour
	}
	p.columns = int((length + p.column - 1) / p.column)
	for _, t := range c.Tracks {
		p.margin = max(p.margin, len([]rune(rowName(t))))
		for _, stay := range t.Stays {
			p.versions = append(p.versions, stay.Version)
		}
	}
	p.margin++
	slices.SortFunc(p.versions, version.Version.Compare)
	p.versions = slices.CompactFunc(p.versions, version.Version.Equal)
	return p
}

func rowName(t *Track) string {
	mark := ""
	if t.Hosted {
		mark = "*"
	}
	return "  " + clip(t.Name, nameWidth-4) + mark
}

func clip(text string, width int) string {
	runes := []rune(term.Safe(text))
	if len(runes) > width {
		runes = append(runes[:width-1], '…')
	}
	return string(runes)
}

// glyph returns a version's character and colour.
func (p *picture) glyph(v version.Version) (string, term.Color) {
	i, known := slices.BinarySearchFunc(p.versions, v, version.Version.Compare)
	glyphs, colors := []rune(shades), []term.Color{term.Plain, term.Cyan, term.Yellow, term.Green}
	switch {
	case !known:
		return " ", term.Plain
	case i >= len(glyphs):
		return "+", term.Plain
	}
	return string(glyphs[i]), colors[i%len(colors)]
}

// mark is text that starts at a column.
type mark struct {
	column int
	text   string
}

func (p *picture) columnOf(at time.Time) int { return min(int(at.Sub(p.Start)/p.column), p.columns-1) }

func (p *picture) dates() []mark {
	const room = 10
	every := day
	for every < room*p.column {
		every += day
		if every > 2*day {
			every = (every/(7*day) + 1) * 7 * day
		}
	}
	var marks []mark
	for at := p.Start; at.Before(p.End); at = at.Add(every) {
		marks = append(marks, mark{p.columnOf(at), "|" + at.Format("Jan 2")})
	}
	return marks
}

// releases marks those that appeared during the run.
func (p *picture) releases() []mark {
	var marks []mark
	for _, r := range p.Releases {
		sign := "▼"
		if r.Blocked || r.Halted {
			sign = "×"
		}
		if r.Offered.After(p.Start) {
			marks = append(marks, mark{p.columnOf(r.Offered), sign + r.Version.String()})
		}
	}
	return marks
}

// writeLanes puts each mark on the first line that has room for it.
func (p *picture) writeLanes(w io.Writer, title string, marks []mark) {
	var lanes [][]rune
	for _, m := range marks {
		i := slices.IndexFunc(lanes, func(lane []rune) bool { return len(lane) < m.column })
		if i < 0 {
			i, lanes = len(lanes), append(lanes, nil)
		}
		lanes[i] = append(lanes[i], []rune(strings.Repeat(" ", m.column-len(lanes[i]))+m.text)...)
	}
	for _, lane := range lanes {
		fmt.Fprintln(w, clip(fmt.Sprintf("%-*s%s", p.margin, title, string(lane)), PageWidth))
		title = ""
	}
}

func (p *picture) writeSector(w io.Writer, tracks []*Track, rows int) {
	fmt.Fprintln(w, p.style.Paint(term.Bold, clip(p.heading(tracks), PageWidth)))
	rows = min(rows, len(tracks))
	for row := range rows {
		// An even sample, with the first and the last.
		t := tracks[row*(len(tracks)-1)/max(rows-1, 1)]
		fmt.Fprintf(w, "%-*s", p.margin, rowName(t))
		for i := range p.columns {
			glyph, color := p.glyph(t.At(p.Start.Add(time.Duration(i+1) * p.column)))
			if slices.ContainsFunc(t.Failures, func(at time.Time) bool { return p.columnOf(at) == i }) {
				glyph, color = "!", term.Red
			}
			fmt.Fprint(w, p.style.Paint(color, glyph))
		}
		fmt.Fprintln(w, " "+clip(t.At(p.End).String(), PageWidth-p.margin-p.columns-1))
	}
	if more := len(tracks) - rows; more > 0 {
		fmt.Fprintf(w, "  and %d more; -o json has them all\n", more)
	}
}

func (p *picture) heading(tracks []*Track) string {
	first := tracks[0]
	name := first.Sector
	if name == "" {
		name = "no sector"
	}
	if p.Tracks[0].Org != p.Tracks[len(p.Tracks)-1].Org {
		name = first.Org + " / " + name
	}
	least, most := first.SoakDays, first.SoakDays
	for _, t := range tracks {
		least, most = min(least, t.SoakDays), max(most, t.SoakDays)
	}
	soak := "needs no soak"
	switch {
	case least < most:
		soak = fmt.Sprintf("needs %d to %d cluster-days of soak", least, most)
	case most > 0:
		soak = fmt.Sprintf("needs %s of soak", term.Count(most, "cluster-day"))
	}
	if len(first.after) > 0 {
		return fmt.Sprintf("%s: follows %s, %s", name, strings.Join(first.after, " and "), soak)
	}
	return name + ": " + soak
}

func (p *picture) writeLegend(w io.Writer) {
	used := 0
	for _, v := range p.versions {
		glyph, color := p.glyph(v)
		text := " " + clip(v.String(), nameWidth) + "  "
		used += 4 + len(text)
		if used > PageWidth {
			fmt.Fprintln(w)
			used = 4 + len(text)
		}
		fmt.Fprint(w, "  ", p.style.Paint(color, glyph+glyph), text)
	}
	marks := p.Legend
	if p.Tracks[0].stream != plan.Kubernetes {
		marks += "   * hosted control plane"
	}
	fmt.Fprintf(w, "\n  %s   column: %s\n", marks, term.Count(int(p.column/time.Hour), "hour"))
}
