package state

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A key's segments become file names as they are, so that an export can be copied into a bucket. One that a
// path cannot hold gets a marker and is percent-encoded. Only marked names are decoded: a "%" elsewhere is itself.
const (
	markFile = "%key="  // the last segment
	markDir  = "%dir="  // an earlier segment
	markPart = "%part=" // a piece of a long segment, which the next name continues

	maxName = 255 // bytes in a file name
	maxPart = 80  // bytes that still fit in a name when each takes three

	bucketLevel = "state" // what qontract-reconcile puts before every key
)

// pathOf returns key's slash-separated path in an export of the sorted keys.
func pathOf(key string, sorted []string) string {
	next, _ := slices.BinarySearch(sorted, key+"/")
	isAlsoFolder := next < len(sorted) && strings.HasPrefix(sorted[next], key+"/")

	names := strings.Split(key, "/")
	for i, segment := range names {
		last := i == len(names)-1
		switch {
		case last && (isAlsoFolder || needsEscape(segment)):
			names[i] = escape(markFile, segment)
		case !last && (needsEscape(segment) || i == 0 && segment == bucketLevel):
			names[i] = escape(markDir, segment)
		}
	}
	return strings.Join(names, "/")
}

// keyOf undoes pathOf, and drops the leading level of a copied bucket.
func keyOf(path string) (string, error) {
	var key strings.Builder
	for name := range strings.SplitSeq(strings.TrimPrefix(path, bucketLevel+"/"), "/") {
		mark, text := markOf(name), name
		if mark != "" {
			var err error
			text, err = url.PathUnescape(name[len(mark):])
			if err != nil {
				return "", fmt.Errorf("its name is wrongly escaped: %w", err)
			}
		}
		key.WriteString(text)
		if mark != markPart {
			key.WriteByte('/')
		}
	}
	if found := strings.TrimSuffix(key.String(), "/"); found != "" {
		return found, nil
	}
	return "", ErrEmptyKey
}

func needsEscape(segment string) bool {
	return segment == "" || segment == "." || segment == ".." || len(segment) > maxName ||
		!utf8.ValidString(segment) || strings.ContainsFunc(segment, unicode.IsControl) ||
		markOf(segment) != "" || isLitter(segment)
}

func escape(mark, segment string) string {
	if len(segment) > maxPart {
		return escape(markPart, segment[:maxPart]) + "/" + escape(mark, segment[maxPart:])
	}
	// With a "~" at its end the name would pass for an editor's backup.
	return mark + strings.ReplaceAll(url.PathEscape(segment), "~", "%7E")
}

func markOf(name string) string {
	for _, mark := range []string{markFile, markDir, markPart} {
		if strings.HasPrefix(name, mark) {
			return mark
		}
	}
	return ""
}

// isLitter reports whether name is of a kind that editors, desktops and git leave in folders.
func isLitter(name string) bool {
	switch name {
	case ".DS_Store", "__MACOSX", "Thumbs.db", "desktop.ini", ".git", ".gitignore", ".gitkeep", ".idea", ".vscode":
		return true
	}
	between := func(prefix, suffix string) bool {
		return strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix)
	}
	return between("", "~") || between("._", "") || between(".#", "") || between("#", "#") ||
		between(".", ".swp") || between(".", ".swo")
}
