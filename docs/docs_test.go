package docs_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

var (
	link       = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	code       = regexp.MustCompile("(?s)```.*?```")
	notInSlugs = regexp.MustCompile(`[^a-z0-9 _-]`)
)

// pages returns the text of each page of the manual, by its path in the repository.
func pages(t *testing.T) map[string]string {
	t.Helper()
	root, all := os.DirFS(".."), map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "examples/*.md"} {
		names, _ := fs.Glob(root, pattern)
		for _, name := range names {
			text, err := fs.ReadFile(root, name)
			if err != nil {
				t.Fatal(err)
			}
			all[name] = code.ReplaceAllString(string(text), "")
		}
	}
	return all
}

func hasAnchor(page, anchor string) bool {
	for _, h := range heading.FindAllStringSubmatch(page, -1) {
		if strings.ReplaceAll(notInSlugs.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestEachLinkLeadsSomewhere(t *testing.T) {
	all := pages(t)
	for name, text := range all {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := path.Join(path.Dir(name), file)
			if file == "" {
				target = name
			}
			_, err := os.Stat(path.Join("..", target))
			if !strings.Contains(file, "://") && (err != nil || anchor != "" && !hasAnchor(all[target], anchor)) {
				t.Errorf("%s links to %s, which does not exist", name, match[1])
			}
		}
	}
}

func TestTheIndexHasEachPage(t *testing.T) {
	all := pages(t)
	for name := range all {
		if page, inDocs := strings.CutPrefix(name, "docs/"); inDocs && page != "README.md" && !strings.Contains(all["docs/README.md"], "("+page+")") {
			t.Errorf("docs/README.md does not list %s", page)
		}
	}
}

// The tutorial's output is held to the real commands by a test of its own.
func TestTheReadmeShowsOutputOfTheTutorial(t *testing.T) {
	readme, err := os.ReadFile("../README.md")
	tutorial, unread := os.ReadFile("learn/tutorial.md")
	if err != nil || unread != nil {
		t.Fatal(err, unread)
	}
	_, output, _ := strings.Cut(code.FindString(string(readme)), "$ drover upgrades status\n")
	if output == "" || !strings.Contains(string(tutorial), output) {
		t.Errorf("the tutorial does not have:\n%s", output)
	}
}
