package gen

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// depfile returns a rule that Make, Ninja and CMake all read in the same way.
func depfile(target string, inputs []string) ([]byte, error) {
	// Make takes "a=b" for an assignment unless another name stands before it, and Ninja knows no escape for "=".
	// So a name without one leads the others.
	lead := slices.IndexFunc(inputs, func(input string) bool { return !strings.Contains(input, "=") })
	switch {
	case strings.Contains(target, "="):
		return nil, cannotList(target, "=")
	case lead < 0:
		return nil, cannotList(inputs[0], "=")
	}
	names := slices.Concat([]string{target, inputs[lead]}, inputs[:lead], inputs[lead+1:])
	for i, path := range names {
		var err error
		if names[i], err = depfileName(path); err != nil {
			return nil, err
		}
	}
	var text strings.Builder
	text.WriteString(names[0] + ": \\\n  " + strings.Join(names[1:], " \\\n  ") + "\n")
	// An empty rule for each input lets Make carry on when one is deleted. No target can hold "=".
	for _, name := range names[1:] {
		if !strings.Contains(name, "=") {
			text.WriteString("\n" + name + ":\n")
		}
	}
	return []byte(text.String()), nil
}

var depfileEscapes = strings.NewReplacer(" ", `\ `, "#", `\#`, ":", `\:`, "$", "$$")

// depfileName escapes a path, or refuses one for which Make and Ninja have no spelling in common.
func depfileName(path string) (string, error) {
	name := filepath.ToSlash(path)
	unspellable := func(r rune) bool { return unicode.IsControl(r) || strings.ContainsRune("\"%&'*;<>?\\^`|", r) }
	if i := strings.IndexFunc(name, unspellable); i >= 0 {
		return "", cannotList(path, string([]rune(name[i:])[0]))
	}
	// Make reads "~a" as a home folder and "a(b)" as a member of an archive, and Ninja reads "a:" as a target.
	if strings.HasPrefix(name, "~") {
		return "", cannotList(path, "~")
	}
	if last := name[len(name)-1:]; strings.ContainsAny(last, "): ") {
		return "", cannotList(path, last)
	}
	// Make reads brackets as a pattern, which does harm only where another file matches it.
	if others, _ := filepath.Glob(path); strings.Contains(name, "[") && len(others) > 0 && !slices.Contains(others, path) {
		return "", cannotList(path, "[")
	}
	volume := len(filepath.VolumeName(path))
	return name[:volume] + depfileEscapes.Replace(name[volume:]), nil
}

func cannotList(path, character string) error {
	return fmt.Errorf("a depfile cannot list %q, because Make or Ninja would misread its %q: rename it, or reach it by a relative path or a link", path, character)
}

// TellCargo prints the lines that make Cargo run a build script again when an input changes. Cargo
// reads them from the script's output, which a command that the script starts shares.
func (p *Plan) TellCargo(w io.Writer) error {
	var lines strings.Builder
	for _, input := range p.Inputs {
		path, err := filepath.Abs(input)
		if err != nil {
			return err
		}
		if strings.ContainsAny(path, "\r\n") {
			return fmt.Errorf("a line for Cargo cannot name %q, which holds a line end: rename it", path)
		}
		lines.WriteString("cargo:rerun-if-changed=" + path + "\n")
	}
	_, err := io.WriteString(w, lines.String())
	return err
}
