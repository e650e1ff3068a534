package reduce

import (
	"maps"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/gen/program"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// Irreducible is the error for a template that has no small form, even with all its inputs fixed.
type Irreducible struct {
	At     syntax.Place
	Reason string
}

func (e *Irreducible) Error() string { return e.Unwrap().Error() }

// Unwrap returns the error as a diagnostic.
func (e *Irreducible) Unwrap() error {
	return e.At.Errorf("cannot generate code for this: %s", e.Reason)
}

// Warning says what is done about it, and what the user can do.
func (e *Irreducible) Warning(subject, consequence, advice string) diag.Diagnostic {
	d := e.At.Errorf("%s, so %s", e.Reason, consequence)
	d.Severity, d.Kind, d.Subject, d.Notes = diag.Warning, diagnostic.FixedValue, subject, []string{advice}
	return *d
}

// Reduce compiles the variants that pass the filter. A param or a macro of the device that is among
// the defines is fixed, and so is not an input. Nor is one that cannot be left until run time, which
// keeps its default and draws a warning.
func Reduce(t *template.Template, axes []*program.Register, filter string, defines []string) (Result, error) {
	allowed, macros, err := t.Narrow(filter, defines)
	if err != nil {
		return Result{}, err
	}
	result, refusal := newReducer(t, axes, func(string) bool { return true }).run(allowed, macros)
	if refusal == nil {
		return result, nil
	}

	free, met := map[string]bool{}, map[string]bool{}
	attempt := func(more []string) (Result, *Irreducible) {
		return newReducer(t, axes, func(name string) bool {
			met[name] = true
			return free[name] || slices.Contains(more, name)
		}).run(allowed, macros)
	}
	if result, refusal = attempt(nil); refusal != nil {
		return Result{}, refusal
	}
	// Halving finds the few names that are to blame in a few attempts. Freeing one may open a branch
	// that reads another macro of the device, so this goes on until every name has been tried.
	var warnings []diag.Diagnostic
	var release func(names []string)
	release = func(names []string) {
		switch freer, refusal := attempt(names); {
		case refusal == nil:
			result = freer
			for _, name := range names {
				free[name] = true
			}
		case len(names) == 1:
			warnings = append(warnings, fixedWarning(refusal, names[0]))
		default:
			release(names[:len(names)/2])
			release(names[len(names)/2:])
		}
	}
	for tried := 0; tried < len(met); {
		tried = len(met)
		release(slices.DeleteFunc(slices.Sorted(maps.Keys(met)), func(name string) bool {
			return free[name] || slices.ContainsFunc(warnings, func(w diag.Diagnostic) bool { return w.Subject == name })
		}))
	}
	result.Warnings = warnings
	return result, nil
}

func fixedWarning(why *Irreducible, name string) diag.Diagnostic {
	consequence := name + " keeps its default"
	if strings.HasPrefix(name, template.DevicePrefix) {
		consequence = name + " stays undefined"
	}
	return why.Warning(name, consequence, "the host cannot set "+name+": choose its value with -D "+name+"=VALUE, or make it an axis")
}
