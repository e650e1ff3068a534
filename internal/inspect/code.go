package inspect

import (
	"fmt"
	"runtime"
	"sync"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// Form says what is done to a variant's code after it is expanded.
type Form struct {
	Lower  bool // rewrite the shader in plain WGSL
	Prune  bool // drop what no entry point reaches
	Minify bool // prune, and strip comments and spaces
}

// Rewritten is a variant's code in some form.
type Rewritten struct {
	Text     string
	Warnings []diag.Diagnostic
	// ExpandedOffset leads from an offset in Text to one in the expansion. It is nil for the zero Form.
	ExpandedOffset func(int) int
}

// Rewrite returns a variant's code in the given form. Any but the zero Form needs valid WGSL.
// After an error it still returns the warnings so far.
func Rewrite(v template.Variant, form Form) (code Rewritten, err error) {
	if code.Text, code.Warnings, err = v.Expand(nil); err != nil || form == (Form{}) {
		return code, err
	}
	hasEntryPoint := false
	if invalid := borrow(code.Text, func(m *wgsl.Module) {
		hasEntryPoint = len(m.EntryPoints) > 0
		code.Text, code.ExpandedOffset, err = form.apply(v, m)
	}); invalid != nil {
		return Rewritten{Warnings: code.Warnings}, locate(v, invalid)
	}
	if (form.Prune || form.Minify) && !hasEntryPoint {
		code.Warnings = append(code.Warnings, diag.Diagnostic{
			Position: diag.Position{File: v.Template().Root().Name}, Severity: diag.Warning, Kind: diagnostic.NoEntryPoint,
			Variant: v.Label(), Message: "there is no entry point, so pruning leaves no declaration",
		})
	}
	return code, err
}

// Apply rewrites the module that v expands to.
func (f Form) Apply(v template.Variant, m *wgsl.Module) (string, error) {
	text, _, err := f.apply(v, m)
	return text, err
}

func (f Form) apply(v template.Variant, m *wgsl.Module) (text string, expandedOffset func(int) int, err error) {
	beforeLowering := func(offset int) int { return offset }
	if f.Lower {
		lowered, err := m.Lower(wgsl.Target{Lacks: wgsl.Lowerable})
		if err != nil {
			return "", nil, locate(v, err)
		}
		if !f.Prune && !f.Minify {
			return lowered.Text, lowered.Origin, nil
		}
		if m, err = wgsl.Parse(lowered.Text); err != nil {
			return "", nil, fmt.Errorf("the lowered code does not parse: %w", err)
		}
		beforeLowering = lowered.Origin
	}
	shrink := m.Prune
	if f.Minify {
		shrink = m.Minify
	}
	shrunk := shrink()
	return shrunk.Text, func(offset int) int { return beforeLowering(shrunk.Origin(offset)) }, nil
}

// Module expands and parses a variant. An error points into the template.
func Module(v template.Variant) (*wgsl.Module, []diag.Diagnostic, error) {
	code, warnings, err := v.Expand(nil)
	if err != nil {
		return nil, warnings, err
	}
	m, err := ParseCode(v, code)
	return m, warnings, err
}

// hugeParse lets only one huge shader be parsed at a time, since its tree is many times its size.
var hugeParse sync.Mutex

// awaitRoom must come before a parse, and the function that it returns after it.
func awaitRoom(code string) (done func()) {
	if len(code) <= 2<<20 {
		return func() {}
	}
	hugeParse.Lock()
	runtime.GC() // of the previous tree
	return hugeParse.Unlock
}

func parse(code string) (*wgsl.Module, error) {
	defer awaitRoom(code)()
	return wgsl.Parse(code)
}

func borrow(code string, use func(*wgsl.Module)) error {
	defer awaitRoom(code)()
	return wgsl.Borrow(code, use)
}

// ParseCode parses the code of v. An error points into the template.
func ParseCode(v template.Variant, code string) (*wgsl.Module, error) {
	m, err := parse(code)
	if err != nil {
		return nil, locate(v, err)
	}
	return m, nil
}

// locate leads an error about the code of v back to the template.
func locate(v template.Variant, err error) *diag.Diagnostic {
	origins := template.SourceMap{Variant: v}
	problems := problemsOf(err)
	d := problems[0].locate(&origins)
	if d.Cause = err; len(problems) > 1 {
		d.Notes = append(d.Notes, "prewgsl check lists "+diag.Count(len(problems)-1, "more error"))
	}
	return d
}
