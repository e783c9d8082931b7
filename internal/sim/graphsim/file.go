package graphsim

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"drover/internal/lib/problem"
)

// The limits of one file, and of all edges together. A recorded year of eleven channels has 60,000 edges, in 5 MiB.
const (
	maxBytes = 64 << 20
	maxEdges = 2_000_000
)

var errTooManyEdges = fmt.Errorf("there are more than %d edges", maxEdges)

// mistake names a file, and a line unless that is 0.
func mistake(path string, line int, cause error) error {
	if inPath, is := errors.AsType[*fs.PathError](cause); is {
		cause = inPath.Err
	}
	return problem.New(problem.Pos{File: path, Line: line}, "", "%v", cause)
}

// readText returns a file as UTF-8. It may be zipped, whatever its name.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := readAll(file)
	if err == nil && bytes.HasPrefix(text, []byte("\x1f\x8b")) {
		text, err = unzip(text)
	}
	if err != nil {
		return nil, err
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err == nil && len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("it is empty")
	}
	return text, err
}

func unzip(zipped []byte) (text []byte, err error) {
	r, err := gzip.NewReader(bytes.NewReader(zipped))
	if err == nil {
		text, err = readAll(r)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("it is cut off")
	}
	return text, err
}

func readAll(r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if len(text) > maxBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", maxBytes>>20)
	}
	return text, err
}
