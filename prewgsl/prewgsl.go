// Package prewgsl expands WGSL templates: shaders with #if, #define, #include and #for, whose
// variants are declared in comments.
//
// Parse a template once, then expand any of its variants:
//
//	t, err := prewgsl.ParseFS(shaders, "binary.wgsl")
//	v, err := t.Variant("op=ADD type=F32")
//	src, err := t.Expand(v)
//
// Errors about a template are of type [*Diagnostic]. The package links no GPU code.
// The language is described in docs/templates.md.
package prewgsl

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template"
)

// Template is a parsed template. It is immutable, and safe for concurrent use.
//
// Each file is read at most once. An include inside a branch is read when an expansion first reaches it.
type Template template.Template

// ParseFS reads the named template from fsys, with the declarations in name+".variants" if that exists.
// An include is looked up beside the file that names it, then in each of includeDirs (by default ".").
func ParseFS(fsys fs.FS, name string, includeDirs ...string) (*Template, error) {
	if fsys == nil {
		return nil, errors.New("prewgsl: ParseFS needs a file system, not nil")
	}
	t, err := template.Load(fsys, path.Clean(name), includeDirs)
	return (*Template)(t), err
}

// ParseFile is like [ParseFS] on the operating system's files. Includes may lie anywhere, so give a
// template that you do not trust to ParseFS instead, with the file system of an [os.Root].
func ParseFile(path string, includeDirs ...string) (*Template, error) {
	t, err := template.Load(nil, path, includeDirs)
	return (*Template)(t), err
}

// Parse reads a template that includes no files. The name appears in diagnostics.
func Parse(name, text string) (*Template, error) {
	t, err := template.Parse(name, text)
	return (*Template)(t), err
}

func (t *Template) inner() *template.Template { return (*template.Template)(t) }

// Name returns the name that the template was parsed under.
func (t *Template) Name() string { return t.inner().Root().Name }

// Variant returns the variant that spec names, as in "op=ADD type=F32 WG_SIZE=64". Axes with a
// default and params may be left out. Each of defines is "NAME", "NAME=VALUE" or "NAME(a, b)=VALUE",
// and wins over the declarations and over #define.
//
// A spec that names no axis is accepted too: each axis then takes the value whose macros are among
// defines, or its default, or defines nothing and draws a warning.
//
// A repeated call does not allocate, if its arguments come to less than about 250 bytes.
func (t *Template) Variant(spec string, defines ...string) (Variant, error) {
	v, err := t.inner().Variant(spec, defines...)
	return Variant{v}, err
}

// Variants yields each declared variant, with params at their defaults. The last axis changes fastest.
// A template with no axes has one variant.
func (t *Template) Variants() iter.Seq[Variant] {
	return func(yield func(Variant) bool) {
		all, _ := t.inner().Variants("") // only a filter or a define can be at fault
		for v := range all {
			if !yield(Variant{v}) {
				return
			}
		}
	}
}

// Param is a macro declared with //#param.
type Param struct {
	Name    string
	Default string
	Tune    []string // further values worth timing
}

// Params returns the declared params, in order.
func (t *Template) Params() []Param {
	var params []Param
	for _, p := range t.inner().Params() {
		params = append(params, Param{p.Name, p.Default, slices.Clone(p.Tune)})
	}
	return params
}

// Expand returns the code of a variant of t. The zero Variant stands for t.Variant("").
func (t *Template) Expand(v Variant) (*Source, error) {
	if v.v.IsZero() {
		var err error
		if v, err = t.Variant(""); err != nil {
			return nil, err
		}
	}
	if owner := v.v.Template(); owner != t.inner() {
		return nil, fmt.Errorf("prewgsl: cannot expand %s with a variant of another template (%s)", t.Name(), owner.Root().Name)
	}
	text, warnings, err := v.v.Expand(nil)
	if err != nil {
		return nil, err
	}
	return &Source{Text: text, Warnings: warnings, origins: template.SourceMap{Variant: v.v}}, nil
}

// Variant is one choice of a template's axes, params and other macros. It is a cheap, immutable handle.
// Compare variants by [Variant.Key].
type Variant struct{ v template.Variant }

// Key is a comparable 128-bit hash, with fields Hi and Lo. Its String method gives 32 hexadecimal digits.
type Key = template.Key

// Key returns the xxh3 hash of the files that the variant reads and of its defines, in whatever order
// they were given. It does not depend on paths or line ends, so it is the same in every process and
// checkout. Only the first call does any work. The zero Variant has the zero Key.
func (v Variant) Key() Key {
	if v.v.IsZero() {
		return Key{}
	}
	return v.v.Key()
}

// Name returns the value of each axis, and of each param that is not at its default, as
// [Template.Variant] takes them. Other macros are not part of it.
func (v Variant) Name() string {
	if v.v.IsZero() {
		return ""
	}
	return v.v.Name()
}

// String returns the name, followed by any other macros that the caller gave.
func (v Variant) String() string {
	if v.v.IsZero() {
		return ""
	}
	return v.v.Label()
}

// Defines returns every macro that the variant defines, as "NAME" or "NAME=VALUE", sorted by name.
func (v Variant) Defines() []string {
	if v.v.IsZero() {
		return nil
	}
	return v.v.Defines()
}

// With returns the variant with more macros, or with other values for params. It fails if an
// //#exclude line rules the result out.
func (v Variant) With(defines ...string) (Variant, error) {
	if v.v.IsZero() {
		return v, errors.New("prewgsl: the zero Variant belongs to no template: start from Template.Variant")
	}
	w, err := v.v.With(defines...)
	return Variant{w}, err
}

// Source is the code of one variant.
type Source struct {
	Text     string
	Warnings []Diagnostic

	origins template.SourceMap
}

// Origin returns where a line and column of Text were written, or the zero Position if there is no
// such line. What a macro produced leads to the place where it was used.
func (s *Source) Origin(line, col int) Position { return s.origins.Origin(line, col) }

// Diagnose turns a message about a byte offset of Text into an error about the template.
// An offset of -1 means the whole shader.
func (s *Source) Diagnose(offset int, message string) *Diagnostic {
	return s.origins.Diagnose(offset, message)
}

// Position is a place in a file: File, Line and Column. Both numbers start at 1, and a column counts characters.
type Position = diag.Position

// Diagnostic is an error or a warning about a template. Its fields are:
//
//	Position                // File, Line, Column
//	Severity     Severity   // "error" or "warning"
//	Message      string
//	SourceLine   string
//	IncludedFrom []Position // innermost first
//	Variant      string
//	Notes        []string
//	Cause        error      // such as fs.ErrNotExist; errors.Is sees it
//
// *Diagnostic is an error, whose text shows all of them.
type Diagnostic = diag.Diagnostic

// Severity says whether a [Diagnostic] is a failure.
type Severity = diag.Severity

// The severities.
const (
	SeverityError   = diag.Error
	SeverityWarning = diag.Warning
)
