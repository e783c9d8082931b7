package term

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestSafeJSONEscapesControlsAndKeepsTheValue(t *testing.T) {
	const value = "é\x1b\u009b\x7f\u202e\n\\\u0085日"
	var out bytes.Buffer
	if err := json.NewEncoder(SafeJSON(&out)).Encode(value); err != nil {
		t.Fatal(err)
	}
	if want := `"é\u001b\u009b\u007f\u202e\n\\\u0085日"` + "\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
	var read string
	if err := json.Unmarshal(out.Bytes(), &read); err != nil || read != value {
		t.Errorf("read back %q, %v", read, err)
	}
}

func TestSafeSpellsOutWhatCouldMoveTheCursor(t *testing.T) {
	for text, want := range map[string]string{
		"prod-1 é 日本":  "prod-1 é 日本",
		`^4\.17`:       `^4\.17`,
		"a\x1b[2Jb":    `a\x1b[2Jb`,
		"a\nerror: b":  `a\nerror: b`,
		"a\u009b\x7fb": `a\u009b\x7fb`,
		"a\u202eb":     `a\u202eb`,
		"a\x9bb":       `a\ufffdb`,
	} {
		if got := Safe(text); got != want || Safe(got) != got {
			t.Errorf("Safe(%q) = %q, want %q, and no change the second time", text, got, want)
		}
	}
}

func TestColourNeedsACapableTerminalAndConsent(t *testing.T) {
	file, err := os.Create(t.TempDir() + "/out")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	env := func(vars map[string]string) func(string) string { return func(k string) string { return vars[k] } }
	for name, c := range map[string]struct {
		style Style
		want  string
	}{
		"terminal": {terminal(80, env(nil)), "\x1b[31mx\x1b[0m"},
		"NO_COLOR": {terminal(80, env(map[string]string{"NO_COLOR": "1"})), "x"},
		"dumb":     {terminal(80, env(map[string]string{"TERM": "dumb"})), "x"},
		"file":     {Detect(file, env(nil)), "x"},
	} {
		if got := c.style.Paint(Red, "x"); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTableAlignsAndWrapsItsLastColumn(t *testing.T) {
	var table Table
	table.Add(Cell{Text: "é"}, Cell{}, Cell{Text: "short"})
	table.Add(Cell{Text: "a\tb"}, Cell{}, Cell{Text: "one two three four five six seven eight"})
	var out bytes.Buffer
	table.Write(&out, Style{Width: 36})
	if want := "é     short\na\\tb  one two three four five six\n      seven eight\n"; out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestProgressShowsOnlyForLongWorkOnATerminal(t *testing.T) {
	run := func(style Style, work time.Duration) string {
		var out bytes.Buffer
		synctest.Test(t, func(*testing.T) {
			bar := StartProgress(&out, style, "Reading")
			bar.Set(2, 4)
			bar.Set(1, 3)
			time.Sleep(work)
			bar.Stop()
			time.Sleep(time.Minute)
		})
		return out.String()
	}
	if got := run(Style{}, time.Minute) + run(Style{Terminal: true}, quietStart/2); got != "" {
		t.Errorf("a pipe or a quick run got %q", got)
	}
	if got := run(Style{Terminal: true}, time.Second); !strings.HasSuffix(got, "[============            ] 2/4"+eraseLine) {
		t.Errorf("a long run got %q", got)
	}
}
