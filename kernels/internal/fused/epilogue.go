package fused

import (
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
)

// This file has the kernels whose product is too wide for this family. The product's own templates
// then compute the sums, and run the other statements where they would store them.

// A thread of such a template has up to 32 quads of sums, and a copy of the epilogue for each.
const maxEpilogueWork, maxEpilogueLoads = 48, 4

func (k *Kernel) planEpilogue(p *plan, limits *jit.Limits) bool {
	part := &k.Parts[0]
	p.parts = []partPlan{{rowPlan: rowPlan{width: calc.Either(part.Row%4 == 0, 4, 1), steps: 1}}}
	if len(k.Parts) > 1 || len(part.weights()) > 1 || len(k.Prologue.Statements) > 0 || part.reductions() > 0 || k.scatter() != nil {
		return false
	}
	// The product binds its inputs read-only, so their buffers can't be written.
	writesInput := slices.ContainsFunc(part.Statements, func(s Statement) bool {
		return s.IsKept && (s.Dst.Buffer == k.X.Buffer || s.Dst.Buffer == part.weights()[0].Buffer)
	})
	return !writesInput && part.work() <= maxEpilogueWork && len(k.loads(part)) <= maxEpilogueLoads && k.Host.TakesEpilogue(limits)
}

// spellEpilogue returns the code for a product that finishes width sums at once.
func (k *Kernel) spellEpilogue(p *plan, width int) spelling {
	s := k.newSpeller(p)
	s.define("EPILOGUE")
	s.spellStatements(0, &composition{speller: s, part: &k.Parts[0], width: width, sums: []int{s.sum(0, 0)}}, nil)
	return s.finish()
}
