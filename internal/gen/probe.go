package gen

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/gen/program"
	"github.com/prewgsl/prewgsl/internal/gen/reduce"
	"github.com/prewgsl/prewgsl/internal/inspect"
	"github.com/prewgsl/prewgsl/internal/limits"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

// Types and layouts are worked out with each input at its default. This file tries other values, to
// find the inputs that would make them wrong.

// maxProbed bounds the inputs that are tried, since each trial compiles the whole template.
const maxProbed = 256

// standIns returns the macros of a modest device with every feature, as far as the template reads them.
func standIns(inputs []*program.Input) (defines []string) {
	l := limits.Default()
	values := map[string]int64{
		"WORKGROUP_MEMORY": int64(l.WorkgroupMemory), "WORKGROUP_THREADS": int64(l.WorkgroupThreads), "WORKGROUPS_PER_AXIS": int64(l.WorkgroupsPerAxis),
		"STORAGE_BUFFERS": int64(l.StorageBuffers), "STORAGE_BINDING_SIZE": l.StorageBindingSize, "MIN_SUBGROUP_SIZE": 32, "MAX_SUBGROUP_SIZE": 32,
	}
	for _, in := range inputs {
		if in.Default == "" {
			defines = append(defines, fmt.Sprint(in.Name, "=", cmp.Or(values[strings.TrimPrefix(in.Name, template.DevicePrefix)], 1)))
		}
	}
	return defines
}

// A probeSet keeps each variant that was the first to show some value of an axis, struct or binding.
type probeSet struct {
	variants []template.Variant
	seen     map[any]bool
}

func (p *probeSet) offer(v template.Variant, d description) {
	const most = 128
	if p.seen == nil {
		p.seen = map[any]bool{}
	}
	before := len(p.seen)
	p.seen[nil] = true
	for axis := range v.Template().Axes() {
		p.seen[[2]int{axis, v.Value(axis)}] = true
	}
	for _, t := range d.structs {
		p.seen[t.Name] = true
	}
	for _, piece := range d.layout {
		p.seen[piece] = true
	}
	if len(p.seen) > before && len(p.variants) < most {
		p.variants = append(p.variants, v)
	}
}

// effects are what the inputs were seen to change.
type effects struct {
	onStructs  map[string][]string // for each struct, the settings that its layout holds for
	onBindings map[*program.Input]bool
	onSizes    bool
}

// A trial is a variant with one input changed.
type trial struct {
	input         *program.Input
	before, after description
}

func (c *collector) probe() effects {
	e := effects{onStructs: map[string][]string{}, onBindings: map[*program.Input]bool{}}
	if c.Unit.Inputs == nil {
		return e
	}
	if len(c.Unit.Inputs) > maxProbed {
		return c.assumeTheWorst(e)
	}
	_ = inspect.InOrder(slices.Values(c.probes.variants), c.try, func(v template.Variant, trials []trial) error { // Nothing here fails.
		for _, t := range trials {
			setting := "no " + t.input.Name
			if value, ok := valueIn(v, t.input); ok {
				setting = t.input.Name + "=" + value
			}
			for _, before := range t.before.structs {
				differs := func(after *reflection.Type) bool { return after.Name == before.Name && after != before }
				isKnown := func(s string) bool { return s == setting || strings.HasPrefix(s, t.input.Name+"=") }
				if slices.ContainsFunc(t.after.structs, differs) && !slices.ContainsFunc(e.onStructs[before.Name], isKnown) {
					e.onStructs[before.Name] = append(e.onStructs[before.Name], setting)
				}
			}
			if textOf(t.before.layout, false) != textOf(t.after.layout, false) {
				e.onBindings[t.input] = true
			} else if textOf(t.before.layout, true) != textOf(t.after.layout, true) {
				e.onSizes = true
			}
		}
		return nil
	})
	return e
}

// assumeTheWorst stands in for the trials, and takes every input to change every struct and binding.
func (c *collector) assumeTheWorst(e effects) effects {
	for _, t := range c.structs.order {
		e.onStructs[t.Name] = []string{"defaults"}
	}
	for _, in := range c.Unit.Inputs {
		e.onBindings[in] = true
	}
	c.plan.Warnings = append(c.plan.Warnings, diag.Diagnostic{
		Position: diag.Position{File: c.template.Root().Name}, Severity: diag.Warning, Kind: diagnostic.FixedValue,
		Message: fmt.Sprintf("%d params and DEVICE_ macros are more than the limit of %d for finding which change a layout, so structs and layouts hold only for the defaults",
			len(c.Unit.Inputs), maxProbed),
		Notes: []string{"the host can still set them all in the code: fix some with -D, or make them #define lines"},
	})
	return e
}

// try returns the trials of one variant that give valid WGSL.
func (c *collector) try(v template.Variant) (trials []trial) {
	before := c.compile(v)
	if before.err != nil || before.isInvalid {
		return nil
	}
	for _, in := range c.Unit.Inputs {
		value, _ := valueIn(v, in)
		for _, other := range otherValues(in, value, c.reduced.Samples[in]) {
			if w, err := v.With(in.Name + "=" + other); err == nil {
				if after := c.compile(w); after.err == nil && !after.isInvalid {
					trials = append(trials, trial{in, before.description, after.description})
				}
			}
		}
	}
	return trials
}

func valueIn(v template.Variant, in *program.Input) (string, bool) {
	for _, m := range v.Macros() {
		if m.Name == in.Name {
			return m.Value, true
		}
	}
	return "", false
}

// otherValues returns values near the present one and far from it, and on both sides of whatever conditions compare the input with.
func otherValues(in *program.Input, present string, compared []string) []string {
	const most = 20
	switch {
	case in.Kind == program.Boolean && in.Default == "":
		return []string{"1"}
	case in.Kind == program.Boolean:
		return []string{"true", "false"}
	case in.Kind == program.String:
		values := append([]string{"f32", "u32", "f16", "vec4<f32>", "4"}, slices.Compact(slices.Sorted(slices.Values(compared)))...)
		return values[:min(len(values), most)]
	}
	n, err := strconv.ParseInt(strings.TrimSuffix(present, reduce.Suffix(in)), 0, 64)
	if err != nil {
		n = 32
	}
	// A size that is rounded up or clamped changes only for values that are far away.
	numbers := []int64{max(2*n, 1), n / 2, 1, 16 * max(n, 1), 1024 * max(n, 1)}
	for _, operand := range compared {
		if n, err := strconv.ParseInt(operand, 10, 64); err == nil {
			numbers = append(numbers, n-1, n, n+1)
		}
	}
	var values []string
	for _, n := range numbers {
		if value := strconv.FormatInt(n, 10) + reduce.Suffix(in); !slices.Contains(values, value) && len(values) < most {
			values = append(values, value)
		}
	}
	return values
}

func textOf(layout []program.Piece, withSizes bool) string {
	var text strings.Builder
	for _, piece := range layout {
		if withSizes || !strings.HasPrefix(piece.Context, sizeContext+" ") {
			text.WriteString(piece.Text)
		}
	}
	return text.String()
}
