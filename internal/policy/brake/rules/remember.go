package rules

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	"drover/internal/data/appinterface"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/brake"
	"drover/internal/runtime/state"
)

const (
	// Key is where the state keeps the rules files that passes have obeyed.
	Key    = "drover/rules"
	format = 1
)

// File is a rules file as the state remembers it.
type File struct {
	// Path is the file's place within its source, and Name what messages call it.
	Path string `json:"path"`
	Name string `json:"name"`
	// Content is the file as JSON, with every scalar as the text that was typed.
	Content json.RawMessage `json:"content"`
	// Ended is set for `rules: []`.
	Ended bool `json:"ended,omitempty"`
}

type document struct {
	Format int    `json:"format"`
	Files  []File `json:"files"`
}

// Files returns the well-formed rules files of a tree, which may be nil.
func Files(tree *appinterface.Tree) (files []File) {
	if tree == nil {
		return nil
	}
	for _, layer := range tree.Layers() {
		for _, doc := range layer.Docs(Schema) {
			list := doc.Root.Get("rules")
			if onlyDashes(list) {
				continue
			}
			// Text, lists and maps of text always encode.
			content, _ := json.Marshal(asTyped(doc.Root))
			files = append(files, File{Path: doc.Path, Name: doc.File, Content: content, Ended: !list.IsNull() && list.Kind == yaml11.Sequence && len(list.Items) == 0})
		}
	}
	return files
}

// onlyDashes reports a list whose items were cut off or commented out. That is an emptied file, and no `rules: []`.
func onlyDashes(list *yaml11.Node) bool {
	return !list.IsNull() && len(list.Items) > 0 && !slices.ContainsFunc(list.Items, func(item *yaml11.Node) bool { return !item.IsNull() })
}

func asTyped(n *yaml11.Node) any {
	switch {
	case n.IsNull():
		return nil
	case n.IsScalar():
		return n.Text
	case n.Kind == yaml11.Sequence:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = asTyped(item)
		}
		return items
	}
	entries := map[string]any{}
	for _, entry := range n.Entries {
		entries[entry.Key] = asTyped(entry.Value)
		if entry.Key == "notify" {
			entries[entry.Key] = withoutSecrets(entry.Key, entries[entry.Key])
		}
	}
	return entries
}

// Recall returns the rules that earlier passes obeyed and that these files lack, with a warning for each
// such file. With keep, the state also remembers these files. What cannot be recalled holds everything.
func Recall(ctx context.Context, store state.Store, given []File, keep bool) ([]brake.Rule, problem.List) {
	var l loader
	var stored document
	revision, err := state.LoadOwn(ctx, store, Key, format, &stored)
	if err != nil {
		l.hold(problem.Pos{}, brake.Selector{}, true, problem.New(problem.Pos{}, "", "read the rules of earlier passes: %v", err))
		return l.rules, l.problems
	}

	missing, replaced := lacking(stored.Files, given)
	l.problems = append(l.problems, replaced...)
	for _, file := range missing {
		l.remembered(file)
	}
	all := slices.Concat(given, missing)
	if !keep || reflect.DeepEqual(all, stored.Files) || len(all)+len(stored.Files) == 0 {
		return l.rules, l.problems
	}
	// A conflict means that another run has just stored its own; the next pass adds these.
	if _, err := state.Save(ctx, store, Key, document{format, all}, revision); err != nil && !errors.Is(err, state.ErrConflict) {
		l.problems = append(l.problems, problem.New(problem.Pos{}, "", "remember the rules: %v", err))
	}
	return l.rules, l.problems
}

// lacking returns the stored files that no given file replaces. It warns where one is replaced
// only for its file name, since that may be another folder's file.
func lacking(stored, given []File) (missing []File, warnings problem.List) {
	stored, unmatched := slices.Clone(stored), slices.Clone(given)
	// A file may have moved, or its source may be named otherwise; the surest match comes first.
	for _, same := range []func(a, b File) bool{
		func(a, b File) bool { return a.Name == b.Name },
		func(a, b File) bool { return bytes.Equal(a.Content, b.Content) },
		func(a, b File) bool { return a.Path == b.Path },
	} {
		stored = slices.DeleteFunc(stored, func(old File) bool {
			i := slices.IndexFunc(unmatched, func(file File) bool { return same(old, file) })
			if i < 0 {
				return false
			}
			if file := unmatched[i]; file.Name != old.Name && !bytes.Equal(file.Content, old.Content) && !old.Ended && !file.Ended {
				warnings = append(warnings, problem.Warn(problem.Pos{File: file.Name}, "",
					"its rules replace those of %s, which an earlier pass obeyed; if both are to hold, give both with --data", old.Name))
			}
			unmatched = slices.Delete(unmatched, i, i+1)
			return true
		})
	}
	// Whoever adds `rules: []` as the only rules means to have none, whatever the file is called.
	if len(unmatched) > 0 && !slices.ContainsFunc(given, func(file File) bool { return !file.Ended }) {
		return nil, warnings
	}
	return slices.DeleteFunc(stored, func(file File) bool { return file.Ended }), warnings
}

func (l *loader) remembered(file File) {
	at := problem.Pos{File: file.Name}
	l.problems = append(l.problems, problem.Warn(at, "", "this run lacks the rules of this file, which an earlier pass obeyed, so they still hold. "+
		"Give it with --data again or, to end them, give a %s with `rules: []`", strings.TrimPrefix(file.Path, "/")))
	root, err := appinterface.ParseBundled(file.Content)
	if err != nil {
		l.hold(at, brake.Selector{}, true, problem.New(at, "", "the state's copy cannot be read: %v", err))
		return
	}
	l.file(&appinterface.Doc{Path: file.Path, Schema: Schema, File: file.Name + " as remembered", Root: root})
}
