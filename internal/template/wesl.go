package template

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wesl"
)

// This file makes a template of a WESL program. Package wesl links it once for all features. Here its features
// become axes, and a variant's macros choose among its pieces.

// IsWESL reports whether the template is a module of WESL, and not a file with # directives.
func (t *Template) IsWESL() bool { return t.linked != nil }

// Linked returns the program of a WESL template, or nil.
func (t *Template) Linked() *wesl.Program { return t.linked }

// ModuleFiles returns a reader of WESL's modules, from fsys or, if that is nil, from the operating system.
func ModuleFiles(fsys fs.FS) wesl.Files { return moduleFiles{&fileSet{fsys: fsys, isWESL: true}} }

// moduleFiles lets the linker read through a fileSet, so that modules are found, decoded and listed as includes are.
type moduleFiles struct{ *fileSet }

func (s moduleFiles) Load(name string) (_ *syntax.File, isMissing bool, _ *diag.Diagnostic) {
	l := s.load(name)
	return l.file, l.missing(), l.err
}

func (s moduleFiles) Join(dir, name string) string { return s.join(dir, name) }

func (s moduleFiles) Absolute(name string) string {
	if name = s.join(name, ""); s.fsys == nil {
		if s.workingDir == "" {
			s.workingDir, _ = filepath.Abs(".") // Without it, paths are still told apart as they are spelt.
		}
		return s.join(s.workingDir, name)
	}
	if !fs.ValidPath(name) {
		return ""
	}
	if name == "." {
		return "/"
	}
	return "/" + name
}

// oneFile is a file system that holds only the text given to [Parse].
type oneFile struct {
	moduleFiles
	file *syntax.File
}

func (s oneFile) Load(name string) (_ *syntax.File, isMissing bool, _ *diag.Diagnostic) {
	if name != s.file.Name {
		return nil, true, nil
	}
	return s.file, false, nil
}

func parseWESL(name, text string) (*Template, error) {
	root, err := syntax.NewModule(name, text)
	if err != nil {
		return nil, err
	}
	t := &Template{files: fileSet{none: true}}
	return t.link(oneFile{moduleFiles{&t.files}, root}, name)
}

func (t *Template) link(files wesl.Files, name string) (*Template, error) {
	link := wesl.Link
	if t.files.isLenient {
		link = wesl.LinkLeniently
	}
	var err *diag.Diagnostic
	if t.linked, err = link(files, name, t.files.search); err != nil {
		return nil, err
	}
	t.top.file, t.always = t.linked.Modules[0], t.linked.Modules
	if err := t.declare(); err != nil {
		return nil, err
	}
	return t, nil
}

// addFeatures makes an axis of each feature that no declaration and no device defines.
func (d *declarer) addFeatures(p *wesl.Program) {
	var features []syntax.Test
	for _, b := range p.Branches {
		features = append(features, b.Tests...)
	}
	// A module's rules may name features that only its other users reach.
	if rules := slices.Concat(d.derives, d.excludes); len(rules) > 0 {
		isRead := map[string]bool{}
		for _, r := range rules {
			for _, tok := range r.condition.Tokens {
				isRead[tok.Text] = true
			}
		}
		features = append(features, slices.DeleteFunc(p.OtherFeatures(), func(f syntax.Test) bool { return !isRead[f.Name] })...)
	}
	defined := d.definedNames()
	for _, f := range features {
		if _, isDeclared := d.declared[f.Name]; isDeclared || defined[f.Name] || strings.HasPrefix(f.Name, DevicePrefix) {
			continue
		}
		name := syntax.Word{Text: f.Name}
		d.file, name.Pos.Offset = f.Place.File, f.Place.Offset
		d.claim(name)
		d.addAxis(f.Place, &syntax.AxisDeclaration{Name: name, Values: []syntax.Word{{Text: "(false)"}, {Text: "true"}}, Macros: []syntax.Word{name}})
		d.axes[len(d.axes)-1].IsFeature = true
	}
}

// definedNames returns the names of the macros that the declarations so far can define.
func (d *declarer) definedNames() map[string]bool {
	defined := map[string]bool{}
	var add func(at syntax.Place, name string)
	add = func(at syntax.Place, name string) {
		if d.words++; d.words > syntax.MaxConditionTokens {
			refuse(at, "the axes define more than the limit of %d macros", syntax.MaxConditionTokens)
		}
		_, rest, _ := strings.Cut(name, "{")
		placeholder, _, _ := strings.Cut(rest, "}")
		var values []string
		if i, ok := d.axisIndex[placeholder]; ok && strings.Contains(rest, "}") {
			values = d.axes[i].Values
		} else if i, ok := d.paramIndex[placeholder]; ok && !strings.Contains(d.params[i].Default, "{") && strings.Contains(rest, "}") {
			values = append([]string{d.params[i].Default}, d.params[i].Tune...)
		}
		defined[name] = true
		for _, value := range values {
			add(at, strings.ReplaceAll(name, "{"+placeholder+"}", value))
		}
	}
	var patterns []pattern
	for _, axis := range d.axes {
		patterns = append(patterns, axis.patterns...)
	}
	for _, r := range d.derives {
		patterns = append(patterns, r.patterns...)
	}
	for _, p := range patterns {
		name, _, _ := strings.Cut(p.text, "=")
		add(p.place, name)
	}
	return defined
}

// IsOn reports whether a macro turns the feature of its name on. Every value does but false and zero.
func IsOn(m *syntax.Macro) bool {
	if m == nil {
		return false
	}
	tok := syntax.ConditionToken{Text: m.Value}
	tok.ClassifyWord()
	return tok.Kind != syntax.OperandNumber || tok.Number != 0
}

// setFeature chooses a feature's value by a caller's macro. It reports whether the macro says nothing more.
func (c *choice) setFeature(axis int, m *syntax.Macro) bool {
	if c.values[axis] = 0; IsOn(m) {
		c.values[axis] = 1
	}
	return (m.Value == "" || m.Value == "true" || m.Value == "false") && c.given(m.Name) == nil
}

// runLinked appends the pieces that the macros choose.
func (x *expander) runLinked(p *wesl.Program) {
	lookUp := func(name string) *syntax.Macro {
		_, m := x.read(name, syntax.HashName(name))
		return m
	}
	if x.observer != nil {
		x.reportBranches(p)
	}
	features := p.Evaluator(func(name string) bool { return IsOn(lookUp(name)) })
	for _, failure := range p.Failures {
		if x.sketch == nil && features.Holds(failure.When) {
			x.failWith(failure.Diagnose())
		}
	}
	frames := map[*syntax.File]*frame{}
	for i := range p.Pieces {
		piece := &p.Pieces[i]
		if !features.Holds(piece.When) {
			continue
		}
		if x.origins != nil {
			file := piece.Place.File
			if frames[file] == nil {
				frames[file] = &frame{file: file}
			}
			x.origins.add(segment{len(x.out), piece.Place.Offset, frames[file], !piece.IsCopy})
		}
		text := piece.Text
		if piece.IsConstant {
			var err *diag.Diagnostic
			if text, err = x.template.Constant(piece, lookUp(piece.Text)); err != nil && x.sketch == nil {
				x.failWith(err)
			} else if err != nil {
				text = piece.Text
			}
		}
		if x.out = append(x.out, text...); len(x.out) > MaxOutputSize {
			d := piece.Place.Errorf("the output is larger than the limit of %d MiB", MaxOutputSize>>20)
			d.Cause = ErrLimit
			x.failWith(d)
		}
	}
}

func (x *expander) failWith(d *diag.Diagnostic) { panic(failure{d}) }

// ErrNoConstant is the cause of the error about a name in WESL's package constants that nothing gives a value.
var ErrNoConstant = errors.New("no such constant")

// Constant returns the value that a macro, which may be nil, gives to a name in WESL's package constants.
func (t *Template) Constant(piece *wesl.Piece, m *syntax.Macro) (string, *diag.Diagnostic) {
	switch {
	case m == nil && t.isFeature(piece.Text):
		return "false", nil
	case m == nil || m.IsFunction:
		d := piece.Place.Errorf("constants::%s has no value: give it one with -D %[1]s=VALUE, or a default with //#param %[1]s VALUE", piece.Text)
		d.Cause = ErrNoConstant
		return "", d
	case m.Value == "":
		return "true", nil
	}
	return m.Value, nil
}

func (t *Template) isFeature(name string) bool {
	axis, ok := t.axisIndex[name]
	return ok && t.axes[axis].IsFeature
}

// withFeatureValue lets a spec that starts with the bare name of a feature turn it on.
// An unknown name is taken for one too, so that it is reported as misspelt.
func (t *Template) withFeatureValue(spec string) string {
	end := settingEnd(spec)
	if name := spec[:end]; t.isFeature(name) || t.IsWESL() && syntax.IsIdentifier(name) && !slices.Contains(t.names(), name) {
		return spec[:end] + "=true" + spec[end:]
	}
	return spec
}

// reportBranches tells the observer of each module, and of each branch that is tested.
func (x *expander) reportBranches(p *wesl.Program) {
	for _, f := range p.Modules {
		x.observer.Enter(f)
	}
	// The observer takes what is read before a branch as its reasons, so nothing else may be reported here.
	observer := x.observer
	x.observer = nil
	features := p.Evaluator(func(name string) bool {
		_, m := x.read(name, syntax.HashName(name))
		return IsOn(m)
	})
	for _, b := range p.Branches {
		if !features.Holds(b.Tested) {
			continue
		}
		taken := features.Holds(b.Taken)
		for _, test := range b.Tests {
			_, m := x.read(test.Name, syntax.HashName(test.Name))
			observer.Read(test.Name, m)
		}
		observer.Branch(b.Directive, taken)
	}
	x.observer = observer
}
