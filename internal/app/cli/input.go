package cli

import (
	"io"
	"os"

	"drover/internal/lib/yaml11"
)

// readInput reads a file, or with - standard input. It stops just past the size that the parsers refuse.
func (a *app) readInput(name string) ([]byte, error) {
	input := a.Stdin
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		input = file
	}
	return io.ReadAll(io.LimitReader(input, yaml11.MaxSize+1))
}
