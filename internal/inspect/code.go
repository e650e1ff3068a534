package inspect

import (
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/wgsl"
)

// Form says what is done to a variant's code after it is expanded.
type Form struct {
	Lower  bool // rewrite what the built-in runtime lacks
	Prune  bool // drop what no entry point reaches
	Minify bool // prune, and strip comments and spaces
}

// Code returns a variant's code in the given form. Any but the zero Form needs valid WGSL.
func Code(v template.Variant, form Form) (string, []diag.Diagnostic, error) {
	code, warnings, err := v.Expand(nil)
	if err != nil || form == (Form{}) {
		return code, warnings, err
	}
	m, err := ParseCode(v, code)
	if err != nil {
		return "", warnings, err
	}
	if (form.Prune || form.Minify) && len(m.EntryPoints) == 0 {
		warnings = append(warnings, diag.Diagnostic{
			Position: diag.Position{File: v.Template().Root().Name}, Severity: diag.Warning, Variant: v.Label(),
			Message: "there is no entry point, so pruning leaves no declaration",
		})
	}
	code, err = form.Apply(v, m)
	return code, warnings, err
}

// Apply rewrites the module that v expands to.
func (f Form) Apply(v template.Variant, m *wgsl.Module) (string, error) {
	if f.Lower {
		lowered, err := m.Lower(wgsl.Target{Lacks: wgsl.Lowerable})
		if err != nil {
			return "", locate(v, err)
		}
		if !f.Prune && !f.Minify {
			return lowered.Text, nil
		}
		if m, err = wgsl.Parse(lowered.Text); err != nil {
			return "", fmt.Errorf("the lowered code does not parse: %w", err)
		}
	}
	if f.Minify {
		return m.Minify().Text, nil
	}
	return m.Prune().Text, nil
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

func parse(code string) (*wgsl.Module, error) {
	if len(code) > 2<<20 {
		hugeParse.Lock()
		defer hugeParse.Unlock()
		runtime.GC() // of the previous tree
	}
	return wgsl.Parse(code)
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
	faults, _ := errors.AsType[wgsl.Errors](err)
	if fault, ok := errors.AsType[*wgsl.Error](err); ok {
		faults = wgsl.Errors{fault}
	}
	if len(faults) == 0 {
		return origins.Diagnose(-1, err.Error())
	}
	d := origins.Diagnose(faults[0].Offset, faults[0].Message)
	if len(faults) > 1 {
		d.Notes = append(d.Notes, "prewgsl check lists "+diag.Count(len(faults)-1, "more error"))
	}
	return d
}
