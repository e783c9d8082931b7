package datarepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// WorkingTree returns the Repo that edits the files on disk and commits nothing.
func WorkingTree() Repo { return workingTree{} }

type workingTree struct{}

func (workingTree) String() string { return "the working tree" }

func (workingTree) CloseOthers(context.Context, string, func(string) bool) ([]Outcome, error) {
	return nil, nil
}

func (workingTree) Preview(_ context.Context, c Change) (Outcome, error) {
	files, err := applyEdits(c.Edits, localPath, readLocal)
	if err != nil {
		return Outcome{}, err
	}
	if len(files) == 0 {
		return Outcome{State: Unchanged}, nil
	}
	return Outcome{State: Planned, Diff: diff(files)}, nil
}

func (workingTree) Propose(_ context.Context, c Change) (Outcome, error) {
	files, err := applyEdits(c.Edits, localPath, readLocal)
	if err != nil {
		return Outcome{}, err
	}
	if len(files) == 0 {
		return Outcome{State: Unchanged}, nil
	}
	// All are staged first, so that a full disk or a read-only folder changes none.
	staged := make([]string, len(files))
	for i, f := range files {
		staged[i], err = stage(f)
		if err != nil {
			return Outcome{}, fmt.Errorf("write %s: %w", f.path, err)
		}
		defer os.Remove(staged[i])
	}
	for _, f := range files {
		if err := untouched(f); err != nil {
			return Outcome{}, err
		}
	}
	for i, f := range files {
		if err := os.Rename(staged[i], f.path); err != nil {
			return Outcome{}, err
		}
	}
	return Outcome{State: Written, Diff: diff(files)}, nil
}

func localPath(edit Edit) (string, error) {
	doc := edit.Doc
	if !doc.Local {
		return "", fmt.Errorf("%s is not a file in a local folder, so it cannot be edited in the working tree", doc.Path)
	}
	if edit.Other == "" {
		return filepath.EvalSymlinks(doc.File)
	}
	name, inData, err := edit.place()
	if err != nil {
		return "", err
	}
	top, err := filepath.Abs(doc.File)
	if err != nil {
		return "", err
	}
	for range strings.Count(doc.Path, "/") {
		top = filepath.Dir(top)
	}
	if !inData {
		top = repositoryTop(top)
	}
	file := filepath.Join(top, name)
	found, err := filepath.EvalSymlinks(file)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("there is no file %s", file)
	}
	return found, err
}

// repositoryTop returns the top of the checkout that holds the datafiles. Outside one, that is the folder that holds data/, or their own.
func repositoryTop(data string) string {
	for dir := data; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	if filepath.Base(data) == "data" {
		return filepath.Dir(data)
	}
	return data
}

func readLocal(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil, fmt.Errorf("%s is not a regular file of at most %d MiB", path, maxFile>>20)
	}
	return os.ReadFile(path)
}

// stage writes the new content beside the file, under a name that no loader takes for a datafile.
func stage(f file) (string, error) {
	info, err := os.Stat(f.path)
	if err != nil {
		return "", err
	}
	tmp, err := os.CreateTemp(filepath.Dir(f.path), ".drover-*.tmp")
	if err != nil {
		return "", err
	}
	_, err = tmp.Write(f.after)
	if err := errors.Join(err, tmp.Chmod(info.Mode()), tmp.Sync(), tmp.Close()); err != nil {
		return "", errors.Join(err, os.Remove(tmp.Name()))
	}
	return tmp.Name(), nil
}

func untouched(f file) error {
	now, err := readLocal(f.path)
	if err != nil {
		return err
	}
	if !bytes.Equal(now, f.before) {
		return fmt.Errorf("%s was changed by someone else meanwhile; run again", f.path)
	}
	return nil
}
