package gen

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/gen/program"
	"github.com/prewgsl/prewgsl/internal/gen/reduce"
	"github.com/prewgsl/prewgsl/internal/inspect"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/prewgsl"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

const (
	// maxVariants is how many variants of a template are looked at one by one.
	maxVariants = 100_000
	// maxKept bounds the code of a template whose variants are each expanded here.
	maxKept = 256 << 20
)

// A collector validates a shader's variants, and gathers what is to be written about them.
type collector struct {
	*shader
	Options
	plan *Plan

	reduced   *reduce.Result // nil if the output is made of the variants' own code
	standIns  []string       // for the device's macros, in a variant that is not valid without them
	catalog   *catalog       // nil for --lang wgsl
	structs   structSet
	probes    probeSet
	byCode    sync.Map // of *compiled
	keptBytes int

	warned       map[diag.Position]bool
	count        int
	invalid      int
	firstInvalid error
}

// compiled is what is made of one distinct expansion.
type compiled struct {
	once sync.Once
	code string // only if it is kept
	description
	isInvalid bool

	isCounted bool // in keptBytes
}

type expansion struct {
	*compiled
	variant  template.Variant // with any stand-ins
	key      [][]byte
	warnings []diag.Diagnostic
	err      error
}

func (p *Plan) fill(s *shader, o Options) error {
	if o.Unexpanded {
		text, warnings, err := s.template.Inline()
		if s.Text, s.HasText, p.Warnings = text, true, append(p.Warnings, warnings...); err != nil || o.Lang != "go" {
			return err
		}
	}
	selection, err := inspect.Select(s.template, o.Filter, o.Defines)
	if err != nil {
		return err
	}
	s.Axes = withFixedFeatures(s.template, o)
	c := &collector{shader: s, Options: o, plan: p, warned: map[diag.Position]bool{}, structs: structSet{space: inspect.NewSpace(s.template)}}
	isHuge := selection.Exceeds(maxVariants)
	if o.Lang != "wgsl" && !o.Unexpanded {
		if err := c.reduce(isHuge); err != nil {
			return err
		}
	}
	switch {
	case o.Unexpanded && selection.Exceeds(inspect.MaxListed):
		return nil
	case o.Unexpanded:
		err = inspect.InOrder(selection.Variants, c.expand, c.addStructs)
	case isHuge && c.reduced == nil:
		return c.tooMuch(fmt.Sprint(maxVariants, " variants"))
	case isHuge:
		err = c.sample(selection)
	default:
		err = c.enumerate(selection)
	}
	if err != nil || o.Lang == "wgsl" {
		return err
	}
	c.finish()
	return nil
}

// withFixedFeatures returns the axes. A feature of WESL that the flags turn on is on by default, since a
// host that does not mention it would otherwise ask for a variant that was left out.
func withFixedFeatures(t *template.Template, o Options) []*template.Axis {
	axes := slices.Clone(t.Axes())
	allowed, _, _ := t.Narrow(o.Filter, o.Defines) // Selecting the variants has reported any error.
	for i, values := range allowed {
		if axes[i].IsFeature && len(values) == 1 {
			axes[i] = new(*axes[i])
			axes[i].Default = int(values[0])
		}
	}
	return axes
}

// reduce compiles the template itself, unless its code goes through a step that needs all of a variant.
func (c *collector) reduce(isHuge bool) error {
	for range c.Axes {
		c.Unit.Axes = append(c.Unit.Axes, new(program.Register))
	}
	if c.Form != (prewgsl.Form{}) {
		return nil
	}
	result, err := reduce.Reduce(c.template, c.Unit.Axes, c.Filter, c.Defines)
	if refusal, ok := errors.AsType[*reduce.Irreducible](err); ok && !isHuge {
		c.plan.Warnings = append(c.plan.Warnings, refusal.Warning("", "each variant is expanded ahead of time",
			"the host cannot set params or DEVICE_ macros: choose their values with -D"))
		return nil
	}
	c.plan.Warnings = append(c.plan.Warnings, result.Warnings...)
	c.reduced, c.Unit.Inputs, c.standIns = &result, result.Inputs, standIns(result.Inputs)
	return err
}

func (c *collector) keepsCode() bool { return c.reduced == nil && !c.Unexpanded }

func (c *collector) tooMuch(limit string) error {
	return fmt.Errorf("%s comes to more than the limit of %s for code that is expanded ahead of time: choose some variants with --variant", c.File, limit)
}

func (c *collector) enumerate(selection inspect.Selection) error {
	if c.Lang != "wgsl" {
		c.catalog = newCatalog(c.shader, c.Lang)
	}
	if err := inspect.InOrder(selection.Variants, c.expand, c.add); err != nil {
		return err
	}
	d, ok := errors.AsType[*diag.Diagnostic](c.firstInvalid)
	if !ok {
		return c.firstInvalid
	}
	return c.reportInvalid(*d, fmt.Sprintf("not valid WGSL in %d of %d variants: prewgsl check says more", c.invalid, c.count))
}

func (c *collector) reportInvalid(finding diag.Diagnostic, note string) error {
	if finding.Notes = append(slices.Clip(finding.Notes), note); !c.AllowInvalid {
		finding.Notes = append(finding.Notes, "rule variants out with //#exclude or --variant, or keep them with --allow-invalid")
		return &finding
	}
	finding.Severity = diag.Warning
	c.plan.Warnings = append(c.plan.Warnings, finding)
	return nil
}

// sample validates a template with too many variants to list, on those that take every branch and pair of values.
func (c *collector) sample(selection inspect.Selection) error {
	finding, err := c.check(selection)
	if finding != nil && c.standIns != nil {
		if onDevice, selectErr := inspect.Select(c.template, c.Filter, slices.Concat(c.standIns, c.Defines)); selectErr == nil {
			finding, err = c.check(onDevice)
		}
	}
	if c.structs.sortByName(); finding == nil {
		return err
	}
	return c.reportInvalid(*finding, "prewgsl check says more")
}

// check returns the first error that the checker finds. It allows no time for more variants, since the
// output must not depend on how fast the machine is.
func (c *collector) check(selection inspect.Selection) (*diag.Diagnostic, error) {
	var described sync.Map
	checker := inspect.Checker{
		Budget: -1,
		Rule: func(v template.Variant, _ inspect.Rewritten, m *wgsl.Module) []error {
			described.Store(v, c.structs.describe(m, false))
			return nil
		},
		Each: func(v template.Variant, _ *inspect.Outcome) {
			if d, ok := described.LoadAndDelete(v); ok {
				c.note(v, d.(description))
			}
			if c.Step != nil {
				c.Step()
			}
		},
	}
	err := checker.Check(context.Background(), selection)
	for _, finding := range checker.Findings() {
		if finding.Severity == diag.Error {
			return &finding.Diagnostic, err
		}
	}
	return nil, err
}

func (c *collector) expand(v template.Variant) expansion {
	if c.Step != nil {
		defer c.Step()
	}
	e := c.compile(v)
	if (e.err != nil || e.isInvalid) && c.standIns != nil {
		if onDevice, err := v.With(c.standIns...); err == nil {
			if other := c.compile(onDevice); other.err == nil && (!other.isInvalid || e.err != nil) {
				e = other
			}
		}
	}
	switch {
	case c.Lang == "wgsl":
		v.Key() // while the work is parallel
	case c.catalog != nil && c.catalog.hasKeys:
		e.key = v.KeyParts()
	}
	return e
}

func (c *collector) compile(v template.Variant) expansion {
	code, warnings, err := v.Expand(nil)
	if err != nil {
		return expansion{err: err}
	}
	shared, _ := c.byCode.LoadOrStore(xxh3.HashString128(code), new(compiled))
	result, rewrites := shared.(*compiled), c.Form != prewgsl.Form{}
	result.once.Do(func() {
		m, err := inspect.ParseCode(v, code)
		if err == nil && rewrites {
			code, err = inspect.Form(c.Form).Apply(v, m)
		}
		if err == nil && c.Lang != "wgsl" {
			result.description = c.structs.describe(m, c.catalog != nil && c.catalog.hasLayouts)
		}
		if result.isInvalid = err != nil; c.keepsCode() {
			result.code = code
		}
	})
	if result.isInvalid && rewrites {
		return expansion{err: c.errorOf(v)}
	}
	return expansion{compiled: result, variant: v, warnings: warnings}
}

// errorOf returns the error of an invalid variant. Variants with the same code cannot share one, since it names a variant and a line.
func (c *collector) errorOf(v template.Variant) error {
	m, _, err := inspect.Module(v)
	if err == nil {
		_, err = inspect.Form(c.Form).Apply(v, m)
	}
	return err
}

// addStructs lets a variant fail, since it may lack macros that it will get at run time.
func (c *collector) addStructs(v template.Variant, e expansion) error {
	switch {
	case errors.Is(e.err, template.ErrLimit):
		return e.err
	case e.err != nil:
		c.structs.add(v, nil)
	default:
		c.structs.add(v, e.structs)
	}
	return nil
}

func (c *collector) add(v template.Variant, e expansion) error {
	if e.err != nil {
		return e.err
	}
	for _, w := range e.warnings {
		if !c.warned[w.Position] {
			c.warned[w.Position], c.plan.Warnings = true, append(c.plan.Warnings, w)
		}
	}
	if c.count++; e.isInvalid {
		if c.invalid++; c.invalid == 1 {
			c.firstInvalid = c.errorOf(e.variant)
		}
	}
	if !e.isCounted || c.Lang == "wgsl" {
		c.keptBytes, e.isCounted = c.keptBytes+len(e.code), true
	}
	if c.keptBytes > maxKept {
		return c.tooMuch(fmt.Sprint(maxKept>>20, " MiB"))
	}
	if c.Lang == "wgsl" {
		c.variants = append(c.variants, variant{v, e.code})
		return nil
	}
	if len(c.Axes) == 0 {
		code, err := inspect.Rewrite(v, inspect.Form(c.Form))
		c.Text, c.HasText = code.Text, err == nil
	}
	c.catalog.add(v, e, c.keepsCode())
	c.note(e.variant, e.description)
	return nil
}

func (c *collector) note(v template.Variant, d description) {
	c.structs.add(v, d.structs)
	c.probes.offer(v, d)
}

// pathOf keeps the numbers that WESL's linker adds to names from the host, since any edit may change them.
func (c *collector) pathOf(name string) string {
	if c.template.IsWESL() {
		return c.template.Linked().Unmangle(name)
	}
	return name
}

// finish gives the shader its structs and its entries.
func (c *collector) finish() {
	effects := c.probe()
	var omitted []string
	c.Structs, omitted = c.structs.list(effects.onStructs, c.catalog != nil || c.Unexpanded)
	for i, l := range c.Structs {
		c.Structs[i].Path = c.pathOf(l.Name)
	}
	for _, name := range omitted {
		name = c.pathOf(name)
		c.plan.Warnings = append(c.plan.Warnings, diag.Diagnostic{
			Position: diag.Position{File: c.template.Root().Name}, Severity: diag.Warning, Kind: diagnostic.NoHostType, Subject: name,
			Message: fmt.Sprintf("struct %s has too many layouts to get a type for each: choose some variants with --variant", name),
		})
	}
	switch {
	case c.Unexpanded:
	case c.catalog == nil:
		c.Unit.Entries = []*program.Node{c.reduced.Code}
	default:
		c.catalog.finish(c.shader, c.reduced, effects)
	}
}
