package main

import (
	"io"
	"os"

	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// stdinName stands for standard input in diagnostics.
const stdinName = "<stdin>"

// readSource reads a file, or standard input for -. It stops just past the size that the parser refuses.
func readSource(path string) (name, text string, err error) {
	name, from := stdinName, os.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", "", err
		}
		defer func() { _ = file.Close() }()
		name, from = path, file
	}
	data, err := io.ReadAll(io.LimitReader(from, syntax.MaxFileSize+1))
	return name, string(data), err
}
