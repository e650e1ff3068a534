// Package gen compiles templates into Go, C++, Rust, JavaScript or TypeScript, or writes their variants as
// .wgsl files, at build time.
//
// Package reduce turns a template into a program, and package emit prints that. This one validates the
// variants, learns their types, and plans and writes the files.
package gen

import (
	"cmp"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/gen/emit"
	"github.com/prewgsl/prewgsl/internal/outfile"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// Languages are the values of Options.Lang.
var Languages = []string{"go", "cpp", "rust", "js", "ts", "wgsl"}

// Options says what to generate.
type Options struct {
	Files       []string
	IncludeDirs []string
	Defines     []string
	Filter      string // of variants

	Lang    string
	Output  string // a file, or for wgsl a folder
	Package string // the Go package or the C++ namespace
	Depfile string
	Script  emit.ScriptOptions

	Form         prewgsl.Form
	Unexpanded   bool // embed each template with its includes inlined, not its variants
	AllowInvalid bool // a variant that is not valid WGSL draws a warning, not an error

	Step func() // if set, it is called after each variant, from any goroutine

	read template.Reader // if set, it stands in for the operating system
}

// Plan is what a run would leave on disk.
type Plan struct {
	Files    []outfile.File // the last is the build's target
	Stale    []string       // files of an earlier run that this one does not make
	Inputs   []string       // every file that the templates can read
	Warnings []diag.Diagnostic

	depfile *outfile.File
}

// A shader is one template, ready to be written.
type shader struct {
	emit.Shader
	template *template.Template
	variants []variant // set for --lang wgsl
}

type variant struct {
	template.Variant
	code string
}

// Prepare computes the outputs, and writes nothing. After an error, the plan has the warnings so far.
func Prepare(o Options) (*Plan, error) {
	plan := new(Plan)
	shaders, err := plan.load(o)
	slices.Sort(plan.Inputs)
	plan.Inputs = slices.Compact(plan.Inputs)
	if err != nil {
		return plan, err
	}
	var target outfile.File
	if o.Lang == "wgsl" {
		target, err = plan.addShaderFiles(shaders, o)
	} else {
		target, err = plan.addSource(shaders, o)
	}
	if err != nil {
		return plan, err
	}
	plan.Files = append(plan.Files, target)
	if o.Depfile != "" {
		plan.depfile = &outfile.File{Path: o.Depfile, Kind: depfileKind}
		plan.depfile.Data, err = depfile(target.Path, plan.Inputs)
	}
	return plan, err
}

// declarationExtensions say where TypeScript looks for a module's types.
var declarationExtensions = map[string]string{".js": ".d.ts", ".mjs": ".d.mts"}

// addSource plans any file that goes with the source code, and returns that of the code itself.
func (p *Plan) addSource(shaders []*shader, o Options) (target outfile.File, err error) {
	m := &emit.Module{Package: o.Package, Unexpanded: o.Unexpanded}
	for _, s := range shaders {
		m.Shaders = append(m.Shaders, &s.Shader)
	}
	target = outfile.File{Path: o.Output, Kind: sourceKind}
	switch o.Lang {
	case "go":
		m.Package = cmp.Or(o.Package, packageAt(o.Output))
		target.Data, err = emit.Go(m)
	case "cpp":
		target.Data, err = emit.Cpp(m)
	case "rust":
		target.Data = emit.Rust(m)
	case "ts":
		target.Data = emit.Script(m, emit.TypeScript, o.Script)
	default:
		target.Data = emit.Script(m, emit.JavaScript, o.Script)
		if extension := filepath.Ext(o.Output); declarationExtensions[extension] != "" {
			path := strings.TrimSuffix(o.Output, extension) + declarationExtensions[extension]
			p.Files = append(p.Files, outfile.File{Path: path, Data: emit.Script(m, emit.Declarations, o.Script), Kind: sourceKind})
		}
	}
	return target, err
}

// packageAt returns the package of the Go files beside output, or else its folder's name.
func packageAt(output string) string {
	dir, _ := filepath.Abs(filepath.Dir(output))
	entries, _ := os.ReadDir(dir) // the folder need not exist yet
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || name == filepath.Base(output) {
			continue
		}
		f, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.PackageClauseOnly|parser.ParseComments)
		if err == nil && (len(f.Comments) == 0 || !strings.HasPrefix(f.Comments[0].List[0].Text, "//go:build ignore")) {
			return f.Name.Name
		}
	}
	return strings.ToLower(strings.Join(emit.Words(filepath.Base(dir), true), ""))
}

func (p *Plan) load(o Options) ([]*shader, error) {
	paths, names, err := sortedInputs(o.Files)
	if err != nil {
		return nil, err
	}
	var shaders []*shader
	for i, path := range paths {
		t, err := o.read.Load(path, o.IncludeDirs)
		if err != nil {
			return nil, err
		}
		s := &shader{Shader: emit.Shader{File: names[i], Axes: t.Axes()}, template: t}
		files, err := t.Files()
		if p.Inputs = append(p.Inputs, files...); err == nil {
			err = p.fill(s, o)
		}
		if err != nil {
			return nil, err
		}
		shaders = append(shaders, s)
	}
	return shaders, nil
}

// sortedInputs orders and names the templates so that the output is the same from any folder and any shell.
func sortedInputs(files []string) (paths, names []string, err error) {
	byAbsolute := map[string]string{}
	for _, file := range files {
		absolute, err := filepath.Abs(file)
		if err != nil {
			return nil, nil, err
		}
		absolute = filepath.ToSlash(absolute)
		if _, twice := byAbsolute[absolute]; !twice {
			byAbsolute[absolute], names = file, append(names, absolute)
		}
	}
	slices.Sort(names)
	first, last, shared := names[0], names[len(names)-1], 0
	for i := 0; i < min(len(first), len(last)) && first[i] == last[i]; i++ {
		if first[i] == '/' {
			shared = i + 1
		}
	}
	for i, absolute := range names {
		paths, names[i] = append(paths, byAbsolute[absolute]), absolute[shared:]
	}
	return paths, names, nil
}
