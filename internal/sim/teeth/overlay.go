package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// brakeVariable names the brake that is out. Only the overlay reads it, so a drover that is built without has no such switch.
const brakeVariable = "DROVER_BRAKE_OUT"

const switchFile = "package %s\n\nimport \"os\"\n\nvar brakeOut = os.Getenv(%q)\n"

// sources are the texts that replace or join the repository's files, by path.
type sources map[string][]byte

// cutAll returns the sources in which each brake can be taken out by its name.
func cutAll(root string, all []brake) (sources, error) {
	changed := sources{}
	for _, b := range all {
		for _, c := range b.cuts {
			if err := changed.cut(filepath.Join(root, c.dir), b.name, c); err != nil {
				return nil, fmt.Errorf("brake %s: %w", b.name, err)
			}
		}
	}
	return changed, nil
}

func (s sources) cut(dir, name string, c cut) error {
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return err
	}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		text, err := s.read(path)
		if err != nil {
			return err
		}
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, path, text, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		if body := bodyOf(file, c.function); body != nil {
			// On the line of the brace, so that a stack trace still fits the file.
			guard := fmt.Sprintf(" if brakeOut == %q { %s };", name, c.statement)
			s[path] = slices.Insert(text, positions.Position(body.Lbrace).Offset+1, []byte(guard)...)
			s[filepath.Join(dir, "brake_out.go")] = fmt.Appendf(nil, switchFile, file.Name.Name, brakeVariable)
			return nil
		}
	}
	return fmt.Errorf("%s has no function %s", c.dir, c.function)
}

func (s sources) read(path string) ([]byte, error) {
	if text, changed := s[path]; changed {
		return text, nil
	}
	return os.ReadFile(path)
}

// bodyOf finds a function by its name, or a method by Type.name.
func bodyOf(file *ast.File, name string) *ast.BlockStmt {
	for _, declaration := range file.Decls {
		if f, is := declaration.(*ast.FuncDecl); is && receiver(f)+f.Name.Name == name {
			return f.Body
		}
	}
	return nil
}

func receiver(f *ast.FuncDecl) string {
	if f.Recv == nil {
		return ""
	}
	kind := f.Recv.List[0].Type
	if pointer, is := kind.(*ast.StarExpr); is {
		kind = pointer.X
	}
	if generic, is := kind.(*ast.IndexExpr); is {
		kind = generic.X
	}
	return fmt.Sprint(kind) + "."
}

// writeOverlay returns the file for go build -overlay.
func (s sources) writeOverlay(dir string) (string, error) {
	replace := map[string]string{}
	for path, text := range s {
		replace[path] = filepath.Join(dir, fmt.Sprintf("%d-%s", len(replace), filepath.Base(path)))
		if err := os.WriteFile(replace[path], text, 0o600); err != nil {
			return "", err
		}
	}
	text, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return "", err
	}
	overlay := filepath.Join(dir, "overlay.json")
	return overlay, os.WriteFile(overlay, text, 0o600)
}
