// Package format lays out a template in the project's one style.
//
// It works on tokens, not on a tree, because a template need not parse until it is expanded: a branch
// can split a statement, and a macro can stand for any text. Only blank space ever changes.
package format

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/prewgsl/prewgsl/internal/template/syntax"
	wgsl "github.com/prewgsl/prewgsl/internal/wgsl/syntax"
)

// Source formats the bytes of a template or a WESL module. The name appears in diagnostics.
//
// A file that is laid out well comes back as it was saved, whatever its encoding. Any other becomes
// UTF-8, and keeps Windows line ends if it had them.
func Source(name, saved string) (string, error) {
	file, problem := syntax.NewFile(name, saved)
	if problem != nil {
		return "", problem
	}
	text, err := layOut(file)
	switch {
	case err != nil:
		return "", err
	case text == file.Text:
		return saved, nil
	case strings.Contains(saved, "\r\n"):
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if isUTF16 := strings.HasPrefix(saved, "\xff\xfe") || strings.HasPrefix(saved, "\xfe\xff"); !isUTF16 && !utf8.ValidString(saved) {
		text = restoreBytes(text, saved)
	}
	return text, nil
}

// undecoded matches bytes that are not UTF-8, and the replacement characters that stand for them.
var undecoded = regexp.MustCompile("\ufffd+")

// restoreBytes puts back the bytes of comments in another encoding, which decoding has replaced.
func restoreBytes(text, saved string) string {
	runs := undecoded.FindAllString(saved, -1)
	return undecoded.ReplaceAllStringFunc(text, func(string) (run string) {
		run, runs = runs[0], runs[1:]
		return run
	})
}

func layOut(file *syntax.File) (string, error) {
	items, err := readItems(file)
	if failures, ok := errors.AsType[wgsl.Errors](err); ok {
		return "", syntax.Place{File: file, Offset: failures[0].Offset}.Errorf("%s", failures[0].Message)
	}
	if i := slices.IndexFunc(items, isForeign); i >= 0 && !isNamedAsShader(file.Name) {
		return "", syntax.Place{File: file, Offset: items[i].start}.Errorf("this is not WGSL, and the file's name does not end in .wgsl or .wesl, so it is left alone")
	}
	p := printer{file: file, items: items, context: context{frame: &frame{kind: block}}}
	for i := range items {
		if p.print(i); p.frame.depth > wgsl.MaxNesting {
			return "", syntax.Place{File: file, Offset: items[i].start}.Errorf("brackets are nested deeper than the limit of %d", wgsl.MaxNesting)
		}
	}
	text, fits := p.lines.join(syntax.MaxFileSize)
	if !fits {
		return "", file.Errorf("the formatted file would be larger than the limit of %d MiB", syntax.MaxFileSize>>20)
	}
	return text, nil
}

// isForeign finds the signs of another language. A pattern such as shaders/* also matches scripts and
// notes, whose blank space may matter.
func isForeign(it item) bool {
	return it.is(wgsl.Invalid) && !strings.HasPrefix(it.text, "#") || it.kind == directive && it.directive == syntax.Unknown
}

// isNamedAsShader also holds for a name such as <stdin>, which is no file's.
func isNamedAsShader(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return extension == ".wgsl" || extension == ".wesl" || strings.HasPrefix(name, "<")
}
