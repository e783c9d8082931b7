package web

import (
	"cmp"
	"fmt"
	"strings"
)

// The sector graph's measures, in pixels.
const (
	nodeWidth, nodeHeight = 150, 66
	gapAcross, gapDown    = 40, 14
	nameRunes             = 16
)

// graph is the sectors as boxes, each to the right of those that it follows.
type graph struct {
	Width, Height int
	Nodes         []node
	// Edges are SVG paths.
	Edges []string
}

type node struct {
	*sector
	X, Y  int
	Short string
}

// Oldest names the version of each stream that later sectors wait on.
func (n node) Oldest() string {
	var versions []string
	for _, bar := range n.Streams {
		versions = append(versions, cmp.Or(bar.Versions[len(bar.Versions)-1].Version.String(), "unknown"))
	}
	switch len(versions) {
	case 0:
		return ""
	case 1:
		return "oldest " + versions[0]
	}
	// The word would not fit into the box.
	return "≥ " + strings.Join(versions, ", ")
}

func newGraph(sectors []*sector) (g graph) {
	heights, placed := map[int]int{}, map[string]node{}
	for _, s := range sectors {
		if s.Name == "" {
			continue
		}
		n := node{sector: s, X: 2 + s.depth*(nodeWidth+gapAcross), Y: 2 + heights[s.depth], Short: s.Name}
		if runes := []rune(s.Name); len(runes) > nameRunes {
			n.Short = string(runes[:nameRunes-1]) + "…"
		}
		heights[s.depth] += nodeHeight + gapDown
		placed[s.Name], g.Nodes = n, append(g.Nodes, n)
		g.Width, g.Height = max(g.Width, n.X+nodeWidth+2), max(g.Height, n.Y+nodeHeight+2)
	}
	for _, to := range g.Nodes {
		for _, name := range to.After {
			x1, y1, x2, y2 := placed[name].X+nodeWidth, placed[name].Y+nodeHeight/2, to.X-2, to.Y+nodeHeight/2
			g.Edges = append(g.Edges, fmt.Sprintf("M%d %dC%d %d %d %d %d %d", x1, y1, x1+gapAcross/2, y1, x2-gapAcross/2, y2, x2, y2))
		}
	}
	return g
}
