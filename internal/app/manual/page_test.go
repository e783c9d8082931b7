package manual_test

import (
	"slices"
	"strings"
)

// practiceHeading begins a runbook's set-up, which stands last and runs first.
const practiceHeading = "## Practice"

// page is a Markdown file. A `console` block has commands after "$ ", each with its output. A `sh` block has only commands.
type page struct {
	lines []string
	steps []*step
}

// step is one command.
type step struct {
	command string
	// line is the index of the command's line. The output is on the lines after it, before end.
	line, end int
	indent    string
	// shown is set if the page has the output, and setsUp if the command is under practiceHeading.
	shown, setsUp bool
	// got is what the command printed.
	got string
}

func parsePage(text string) *page {
	p := &page{lines: strings.Split(text, "\n")}
	var language, indent string
	var fenced, setsUp bool
	for i, line := range p.lines {
		before, after, isFence := strings.Cut(line, "```")
		line = strings.TrimPrefix(line, indent)
		command, prompted := strings.CutPrefix(line, "$ ")
		switch {
		case isFence:
			fenced, language, indent = !fenced, after, before
		case !fenced && strings.HasPrefix(line, "## "):
			setsUp = line == practiceHeading
		case language == "sh" || language == "console" && prompted:
			p.steps = append(p.steps, &step{command: command, line: i, end: i + 1, indent: indent, shown: language == "console", setsUp: setsUp})
		case language == "console":
			p.steps[len(p.steps)-1].end = i + 1
		}
	}
	return p
}

// inOrder returns the steps as a reader types them.
func (p *page) inOrder() []*step {
	var first, rest []*step
	for _, s := range p.steps {
		if s.setsUp {
			first = append(first, s)
		} else {
			rest = append(rest, s)
		}
	}
	return append(first, rest...)
}

// written returns the output that the page has for a step, and printed the lines that belong there.
func (p *page) written(s *step) []string { return p.lines[s.line+1 : s.end] }

func (s *step) printed() (lines []string) {
	for line := range strings.Lines(strings.TrimRight(s.got, "\n")) {
		lines = append(lines, strings.TrimRight(s.indent+line, " \n"))
	}
	return lines
}

// rewritten returns the page with the output that its commands printed.
func (p *page) rewritten() string {
	lines := slices.Clone(p.lines)
	for _, s := range slices.Backward(p.steps) {
		if s.shown {
			lines = slices.Replace(lines, s.line+1, s.end, s.printed()...)
		}
	}
	return strings.Join(lines, "\n")
}
