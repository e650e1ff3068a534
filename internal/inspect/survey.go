// Package inspect looks at a template's variants without a GPU: it lists, checks, explains, compares
// and reflects on them.
package inspect

import (
	"errors"
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/wgsl"
)

// Selection is some of a template's variants.
type Selection struct {
	Template *template.Template
	Variants iter.Seq[template.Variant]

	filtered   bool // some axis may be narrowed
	hasDefines bool
}

// Select returns the variants that pass the filter, each with the given defines.
func Select(t *template.Template, filter string, defines []string) (Selection, error) {
	variants, err := t.Variants(filter, defines...)
	if err != nil {
		return Selection{}, err
	}
	for v := range variants {
		if err := v.Fault(); errors.Is(err, template.ErrLimit) {
			return Selection{}, err
		}
		return Selection{t, variants, filter != "", len(defines) > 0}, nil
	}
	return Selection{}, &diag.Diagnostic{
		Position: diag.Position{File: t.Root().Name}, Severity: diag.Error,
		Message: "no variant is left: the //#exclude lines rule out every one that was asked for",
	}
}

// Exceeds reports whether there are more than limit variants. It gives up at one whose declarations
// run into a limit, since each of those takes long, and expanding it reports the fault.
func (s Selection) Exceeds(limit int) bool {
	for v := range s.Variants {
		if errors.Is(v.Fault(), template.ErrLimit) {
			return false
		}
		if limit--; limit < 0 {
			return true
		}
	}
	return false
}

// ballast makes the collector wait. A long survey keeps little alive, so it would otherwise run every
// few variants and take half the time. The pages are never touched.
var ballast = sync.OnceValue(func() []byte { return make([]byte, 16<<20) })

// InOrder runs work on every variant, on all cores, and hands the results to use in order.
func InOrder[R any](variants iter.Seq[template.Variant], work func(template.Variant) R, use func(template.Variant, R) error) error {
	workers := runtime.GOMAXPROCS(0)
	batch := make([]template.Variant, 0, 32*workers)
	results := make([]R, cap(batch))
	flush := func() error {
		var next atomic.Int64
		var wg sync.WaitGroup
		for range min(workers, len(batch)) {
			wg.Go(func() {
				for i := next.Add(1) - 1; i < int64(len(batch)); i = next.Add(1) - 1 {
					results[i] = work(batch[i])
				}
			})
		}
		wg.Wait()
		for i, v := range batch {
			if err := use(v, results[i]); err != nil {
				return err
			}
		}
		batch = batch[:0]
		return nil
	}
	// Batches start small, so that a template whose variants all fail slowly is refused early.
	size := workers
	for v := range variants {
		if batch = append(batch, v); len(batch) == size {
			if err := flush(); err != nil {
				return err
			}
			if size = min(2*size, cap(batch)); size == cap(batch) {
				ballast()
			}
		}
	}
	return flush()
}

// Trace is what one expansion reached.
type Trace struct {
	template.FileLog
	// Taken holds each branch that was tested. In a loop, it is true if it ever held.
	Taken   map[template.Directive]bool
	defined map[string]bool
}

// Branch implements template.Observer.
func (t *Trace) Branch(d template.Directive, taken bool) {
	if t.Taken == nil {
		t.Taken = map[template.Directive]bool{}
	}
	t.Taken[d] = taken || t.Taken[d]
}

// Define implements template.Observer.
func (t *Trace) Define(_ template.Directive, name string, m *template.Macro, _ bool) {
	if t.defined == nil {
		t.defined = map[string]bool{}
	}
	t.defined[name] = m != nil || t.defined[name]
}

// Outcome is the verdict on one variant.
type Outcome struct {
	Trace
	Expanded    bool
	Diagnostics []*diag.Diagnostic

	undeclared map[*diag.Diagnostic]string
}

// Failed reports whether any diagnostic is an error.
func (o *Outcome) Failed() bool {
	for _, d := range o.Diagnostics {
		if d.Severity == diag.Error {
			return true
		}
	}
	return false
}

// A judge remembers its verdicts by the hash of the code, since variants often share theirs.
type judge struct {
	verdicts sync.Map
	count    atomic.Int64
}

const mostVerdicts = 50_000

type verdict struct {
	faults, warnings wgsl.Errors
	pipelines        []Pipeline
}

// Pipeline is what a driver needs, beside the code, to build an entry point.
type Pipeline struct {
	Entry     string
	Overrides []string // those with no default

	offset   int
	obstacle string // why no driver of ours can build it, if none can
}

func obstacleTo(entry *wgsl.EntryPoint) string {
	switch {
	case entry.Stage != "compute":
		return "the drivers build only compute pipelines"
	case slices.ContainsFunc(entry.Bindings, func(b *wgsl.Binding) bool { return b.Space == "handle" }):
		return "the drivers bind no textures or samplers"
	}
	return ""
}

// mostFaults bounds the work for a variant that is wrong all over.
const mostFaults = 100

func (j *judge) verdictOn(code string) *verdict {
	key := xxh3.HashString128(code)
	if v, ok := j.verdicts.Load(key); ok {
		return v.(*verdict)
	}
	v := new(verdict)
	if m, err := parse(code); err != nil {
		v.faults, _ = errors.AsType[wgsl.Errors](err)
	} else {
		v.warnings = beyondDefaultLimits(m)
		var unset []string // names are cloned, so as not to keep the code
		for _, override := range m.Overrides {
			if !override.HasDefault {
				unset = append(unset, strings.Clone(override.Name))
			}
		}
		for _, entry := range m.EntryPoints {
			v.pipelines = append(v.pipelines, Pipeline{strings.Clone(entry.Name), unset, entry.Offset, obstacleTo(entry)})
		}
	}
	if j.count.Add(1) <= mostVerdicts {
		j.verdicts.Store(key, v)
	}
	return v
}

// examine expands and validates a variant. It also returns the entry points if it is valid.
func (j *judge) examine(v template.Variant) (o *Outcome, pipelines []Pipeline) {
	o = new(Outcome)
	code, warnings, err := v.Expand(&o.Trace)
	for i := range warnings {
		o.Diagnostics = append(o.Diagnostics, &warnings[i])
	}
	if err != nil {
		o.Diagnostics = append(o.Diagnostics, asDiagnostic(v, err))
		return o, nil
	}
	o.Expanded = true
	verdict := j.verdictOn(code)
	origins := template.SourceMap{Variant: v}
	for _, fault := range verdict.faults[:min(len(verdict.faults), mostFaults)] {
		d := origins.Diagnose(fault.Offset, fault.Message)
		if o.Diagnostics = append(o.Diagnostics, d); fault.Undeclared != "" {
			if o.undeclared == nil {
				o.undeclared = map[*diag.Diagnostic]string{}
			}
			o.undeclared[d] = fault.Undeclared
		}
	}
	for _, warning := range verdict.warnings[:min(len(verdict.warnings), mostFaults)] {
		d := origins.Diagnose(warning.Offset, warning.Message)
		d.Severity = diag.Warning
		o.Diagnostics = append(o.Diagnostics, d)
	}
	return o, verdict.pipelines
}

func asDiagnostic(v template.Variant, err error) *diag.Diagnostic {
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
		c := *d
		return &c
	}
	return locate(v, err)
}
