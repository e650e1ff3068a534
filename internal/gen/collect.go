package gen

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/inspect"
	"github.com/prewgsl/prewgsl/internal/template"
)

// What one template may put in an output. No compiler would take more.
const (
	maxVariants = 100_000
	maxEmbedded = 256 << 20
)

// A collector fills a shader with its variants.
type collector struct {
	*shader
	Options
	plan *Plan

	byCode       sync.Map // of *compiled
	indexes      map[string]int
	size         int
	warned       map[diag.Position]bool
	invalid      int
	firstInvalid error
}

// compiled is what is made of one distinct expansion.
type compiled struct {
	once    sync.Once
	code    string
	structs []layout
	invalid error
}

type expansion struct {
	*compiled
	warnings []diag.Diagnostic
	err      error
}

func (p *Plan) fill(s *shader, o Options) error {
	if o.Unexpanded {
		text, warnings, err := s.template.Inline()
		if s.inlined, p.Warnings = text, append(p.Warnings, warnings...); err != nil || o.Lang != "go" {
			return err
		}
	}
	selection, err := inspect.Select(s.template, o.Filter, o.Defines)
	if err != nil {
		return err
	}
	c := collector{shader: s, Options: o, plan: p, indexes: map[string]int{}, warned: map[diag.Position]bool{}}
	if o.Unexpanded {
		if selection.Exceeds(inspect.MaxListed) {
			return fmt.Errorf("%s has too many variants to gather their structs: choose some with --variant", s.file)
		}
		return inspect.InOrder(selection.Variants, c.expand, c.addStructs)
	}
	if selection.Exceeds(maxVariants) {
		return c.tooMuch(fmt.Sprint(maxVariants, " variants"))
	}
	if err := inspect.InOrder(selection.Variants, c.expand, c.add); err != nil {
		return err
	}
	d, ok := errors.AsType[*diag.Diagnostic](c.firstInvalid)
	if !ok {
		return c.firstInvalid
	}
	finding := *d
	finding.Notes = append(slices.Clip(d.Notes), fmt.Sprintf("not valid WGSL in %d of %d variants: prewgsl check says more", c.invalid, len(s.variants)))
	if !o.AllowInvalid {
		finding.Notes = append(finding.Notes, "rule variants out with //#exclude or --variant, or keep them with --allow-invalid")
		return &finding
	}
	finding.Severity = diag.Warning
	p.Warnings = append(p.Warnings, finding)
	return nil
}

func (c *collector) tooMuch(limit string) error {
	return fmt.Errorf("%s comes to more than the limit of %s: choose some variants with --variant, or use --unexpanded", c.file, limit)
}

func (c *collector) expand(v template.Variant) expansion {
	if c.Step != nil {
		defer c.Step()
	}
	code, warnings, err := v.Expand(nil)
	if err != nil {
		return expansion{err: err}
	}
	result := new(compiled)
	if !c.Unexpanded {
		v.Key() // while the work is parallel
		shared, _ := c.byCode.LoadOrStore(xxh3.HashString128(code), result)
		result = shared.(*compiled)
	}
	rewrites := c.Form != inspect.Form{}
	result.once.Do(func() {
		m, err := inspect.ParseCode(v, code)
		if err == nil && rewrites {
			code, err = c.Form.Apply(v, m)
		}
		if err == nil && c.Lang == "go" {
			result.structs = layoutsOf(m)
		}
		result.code, result.invalid = code, err
	})
	if result.invalid != nil && rewrites {
		return expansion{err: result.invalid}
	}
	return expansion{compiled: result, warnings: warnings}
}

// addStructs lets a variant fail, since it may lack macros that it will get at run time.
func (c *collector) addStructs(v template.Variant, e expansion) error {
	if errors.Is(e.err, template.ErrLimit) {
		return e.err
	}
	if number := c.space.Add(v); e.compiled != nil {
		c.layouts.add(number, e.structs)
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
	if e.invalid != nil {
		if c.invalid++; c.invalid == 1 {
			c.firstInvalid = e.invalid
		}
	}
	source, known := c.indexes[e.code]
	if !known {
		source, c.sources = len(c.sources), append(c.sources, e.code)
		c.indexes[e.code] = source
	}
	if !known || c.Lang == "wgsl" {
		c.size += len(e.code)
	}
	if c.size > maxEmbedded {
		return c.tooMuch(fmt.Sprint(maxEmbedded>>20, " MiB"))
	}
	c.variants = append(c.variants, variant{v, source})
	c.layouts.add(c.space.Add(v), e.structs)
	return nil
}
