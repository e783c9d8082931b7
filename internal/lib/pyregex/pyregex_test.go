package pyregex

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

func compile(t testing.TB, text string) *Pattern {
	t.Helper()
	p, err := Compile(text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// python.json has what re.search of Python 3.11 says: for each pattern a 1 or 0 per text, or "invalid".
func TestAgreesWithPython(t *testing.T) {
	var recorded struct {
		Texts    []string
		Patterns map[string]string
	}
	data, err := os.ReadFile("testdata/python.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &recorded); err != nil || len(recorded.Patterns) == 0 {
		t.Fatalf("no patterns: %v", err)
	}
	for text, want := range recorded.Patterns {
		if got := answers(text, recorded.Texts); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func answers(pattern string, texts []string) string {
	p, err := Compile(pattern)
	if err != nil {
		return "invalid"
	}
	var got []byte
	for _, text := range texts {
		switch found, err := p.Search(text); {
		case err != nil:
			return err.Error()
		case found:
			got = append(got, '1')
		default:
			got = append(got, '0')
		}
	}
	return string(got)
}

func TestErrorSaysWhere(t *testing.T) {
	if _, err := Compile(`^4\.[17`); err == nil || err.Error() != "missing ] at character 5" {
		t.Errorf("got %v", err)
	}
}

func TestPOSIXClassesAreRefusedWithWhatToWrite(t *testing.T) {
	for _, text := range []string{`[[:digit:]]`, `[:digit:]`, `[^[:digit:]]`, `[a-f[:digit:].]`, `[[:^digit:]]`} {
		if _, err := Compile(text); err == nil || !strings.Contains(err.Error(), "write [0-9] for [[:digit:]]") {
			t.Errorf("%s: got %v", text, err)
		}
	}
	for _, text := range []string{`[:a:]`, `\[:digit:]`, `[[:]`} {
		compile(t, text)
	}
	for _, replacement := range posixClasses {
		compile(t, replacement)
	}
}

func TestLiteralsAreWhatAMatchNeeds(t *testing.T) {
	for text, want := range map[string]string{
		`^4\.\d[ab].$`:        "4.",
		`a|(b)+c{2}`:          "abc",
		`ab?c*d{,2}(ef)?g*+h`: "ah",
		`(?!a)(?<!b)(?=c)`:    "c",
		`(?x) a \  {1 # b`:    "a {1",
	} {
		if got := compile(t, text).Literals(); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestRunawayPatternFailsEveryTime(t *testing.T) {
	p := compile(t, `^(a|aa|a?a)+\1$`)
	p.re.MatchTimeout = time.Millisecond
	for range 2 {
		if _, err := p.Search(strings.Repeat("a", 100) + "b"); err == nil {
			t.Fatal("no error")
		}
	}
}

func TestConcurrentSearchesKeepABoundedMemory(t *testing.T) {
	p := compile(t, `7$`)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for n := range 2 * maxAnswers {
				if found, err := p.Search(strconv.Itoa(n)); err != nil || found != (n%10 == 7) {
					t.Errorf("%d: got %t, %v", n, found, err)
				}
			}
		})
	}
	wg.Wait()
	if len(p.answers) > maxAnswers {
		t.Errorf("%d answers kept", len(p.answers))
	}
}

func FuzzCompile(f *testing.F) {
	for _, text := range []string{`^4\.17\.(?!12$)`, `(?P<n>\d{,2})\.(?P=n)\Z`, `(?ix)[^]a-c\d]++ # c`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := Compile(text); err == nil && p.String() != text {
			t.Errorf("%q became %q", text, p)
		}
	})
}

func BenchmarkRememberedSearch(b *testing.B) {
	p := compile(b, `^.*-rc\..*$`)
	for b.Loop() {
		_, _ = p.Search("4.17.9")
	}
}
