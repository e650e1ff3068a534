package fused

import (
	"fmt"
	"strings"

	"github.com/prewgsl/prewgsl/internal/expr"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/elementwise"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
)

// composition is the statements of a part as one graph.
type composition struct {
	*speller
	expr.Composer
	part  *Part
	width int
	// sums has the number of each product's sum, for those that are still to come.
	sums []int
	// load returns the number of the input that a view is loaded as.
	load    func(v *View) int
	loaded  map[View]expr.Value
	results map[*Statement]result
}

// result is what a statement stores, and the type that it is stored as.
type result struct {
	value expr.Value
	typ   formats.Type
}

// spellStatements defines the loads, the phases and the stores of a part. staged is the view that a prologue leaves in workgroup memory.
func (s *speller) spellStatements(n int, c *composition, staged *View) {
	var loads strings.Builder
	c.computeAll(func(v *View) int {
		number := s.view(v, "READ", c.width)
		fmt.Fprintf(&loads, "FETCH(%d, S) ", number)
		return number
	})
	var values []expr.Value
	var kept []*Statement
	for i := range c.part.Statements {
		if statement := &c.part.Statements[i]; statement.IsKept {
			values, kept = append(values, c.results[statement].value), append(kept, statement)
		}
	}
	if source := s.xSource(); staged != nil {
		values = append(values, c.valueOf(staged, source))
	}
	code, variables := c.Spell(fmt.Sprint("_", n), values)
	var stores strings.Builder
	for i, statement := range kept {
		dst := statement.Dst
		dst.Type = c.results[statement].typ
		view := s.view(&dst, "WRITE", c.width)
		s.define("VIEW%d_EVERY=%du", view, calc.Either(dst.repeats(), dst.Axes[0].Size, 1))
		fmt.Fprintf(&stores, "KEEP(%d, S, %s) ", view, variables[i])
	}
	if staged != nil {
		s.define("STAGED(S, Q)=%s", variables[len(kept)])
	}
	s.define("%s\nFETCHES%d(S)=%s\nSTORES%[2]d(S, Q)=%[4]s", code.Macros, n, &loads, &stores)
}

func (c *composition) computeAll(load func(v *View) int) {
	c.load, c.loaded, c.results = load, map[View]expr.Value{}, map[*Statement]result{}
	for i := range c.part.Statements {
		statement := &c.part.Statements[i]
		c.results[statement] = c.compute(statement)
	}
}

func (c *composition) compute(s *Statement) result {
	if s.Formula == nil {
		sum := c.sums[0]
		c.sums = c.sums[1:]
		return result{c.Input(sum, expr.Float), s.Dst.Type}
	}
	inputs := make([]expr.Value, len(s.Inputs))
	for i := range s.Inputs {
		source, _ := c.source(&s.Inputs[i], s.Op, c.part)
		switch {
		case s.IsCopy && source != nil:
			return c.results[source]
		case s.IsCopy && s.Dst.Type.Bytes(1) == 2:
			// Decoding a 16-bit float could change a NaN's bits.
			bits := s.Inputs[i]
			bits.Type = formats.I16
			return result{c.valueOf(&bits, nil), bits.Type}
		}
		inputs[i] = c.valueOf(&s.Inputs[i], source)
	}
	return result{c.apply(s, inputs), s.Dst.Type}
}

// apply returns the formula of a statement, for these values of its inputs.
func (c *composition) apply(s *Statement, inputs []expr.Value) expr.Value {
	return c.Apply(s.Formula.Graph, inputs, func(scalar expr.Scalar, kind expr.Kind) int { return c.slot(s, scalar, kind) })
}

// valueOf returns what a view holds after the statement that last wrote it, if any did.
func (c *composition) valueOf(v *View, source *Statement) expr.Value {
	if source != nil && source.IsCopy {
		before, _ := c.source(&source.Inputs[0], source.Op, c.part)
		return c.valueOf(&source.Inputs[0], before)
	}
	if source != nil {
		return c.Reloaded(c.results[source].value, v.Type.String())
	}
	if _, ok := c.loaded[*v]; !ok {
		c.loaded[*v] = c.Input(c.load(v), elementwise.ComputedKind(v.Type))
	}
	return c.loaded[*v]
}
