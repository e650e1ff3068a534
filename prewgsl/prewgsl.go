// Package prewgsl expands and inspects WGSL templates: shaders with #if, #define, #include and #for,
// whose variants are declared in comments.
//
// Parse a template once, then expand any of its variants:
//
//	t, err := prewgsl.ParseFS(shaders, "binary.wgsl")
//	v, err := t.Variant("op=ADD type=F32")
//	src, err := t.Expand(v)
//
// The same [Template] serves tools:
//
//   - [Template.Axes], [Template.Params] and [Template.Files] describe the template.
//   - [Template.Variants] and [Template.Select] list its variants, and [Template.Summaries] finds those with the same code.
//   - [Template.Explain] says why a variant takes each branch.
//   - [Template.Check] validates many variants at once, and can apply a rule of your own to each.
//   - [Template.Reflect] describes a variant's entry points, bindings and layouts.
//   - [Template.Lower] and [Template.Rewrite] give its code in plain WGSL, pruned or minified.
//
// A file whose name ends in .wesl is read as WESL, with imports and @if in place of # directives. It is a
// Template like any other, and each of its features is an axis with the values false and true.
//
// Errors about a template are of type [*Diagnostic]. Three packages below this one hold plain data:
// [diagnostic] has the fields of a Diagnostic, and [reflection] and [explanation] have what Reflect and Explain return.
// None of them links GPU code. The languages are described in docs/templates.md and docs/wesl.md.
package prewgsl

import (
	"errors"
	"io/fs"
	"path"

	"github.com/prewgsl/prewgsl/internal/template"
)

// Template is a parsed template. It is immutable, and safe for concurrent use.
//
// Each file is read at most once. An include inside a branch is read when an expansion first reaches it.
// The modules of WESL are all read at once.
type Template template.Template

// ParseFS reads the named template from fsys, with the declarations in name+".variants" if that exists.
// An include is looked up beside the file that names it, then in each of includeDirs (by default ".").
//
// For WESL, an element of includeDirs of the form "NAME=DIR" gives the folder of the package NAME.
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

// Parse reads a template from text. The name appears in diagnostics. It can include no files unless
// there are includeDirs, and then any that [ParseFile] could.
func Parse(name, text string, includeDirs ...string) (*Template, error) {
	t, err := template.Parse(name, text, includeDirs...)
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
	return Variant(v), err
}

// Files returns the sorted paths of every file that the template can read: its own, its .variants
// file, and its includes, whether or not any variant takes the branch that they are in. It reads
// them all to find out. The paths are those of the file system that the template was parsed from.
//
// For WESL they are the modules that some features reach, and each wesl.toml that was read.
//
// Built-in includes and files that do not exist are left out, and so is the text given to [Parse].
// It fails only if there are more than 10,000 files.
func (t *Template) Files() ([]string, error) { return t.inner().Files() }
