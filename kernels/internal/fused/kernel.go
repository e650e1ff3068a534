// Package fused is the family of kernels that do several operations in one launch. Package fusion
// chooses the operations. This one says whether a kernel can do them, and generates it.
//
// The sizes and strides of its views are constants in such a kernel, apart from the slowest size.
package fused

import (
	"cmp"
	"iter"
	"slices"

	"github.com/prewgsl/prewgsl/kernels/internal/elementwise"
	"github.com/prewgsl/prewgsl/kernels/internal/matmul"
)

// Statement is an operation, or a share of one, over a flat range of indices.
type Statement struct {
	// Op is the operation's place in its batch. The statements of one operation all read before any writes.
	Op     int
	Dst    View
	Inputs []View
	// Formula has an input for each of Inputs. Without one, this is a product: its input is the rows
	// of the weights, which it multiplies by the kernel's X.
	Formula *elementwise.Formula
	// IsCopy says that the formula is its one input, whose bits it keeps.
	IsCopy bool
	// Row, if it has a buffer, is the one index that says how far along Dst the result goes.
	Row View
	// IsKept is false if only statements of the same kernel read the result, which then isn't stored.
	IsKept bool
}

// Part is statements over one range, in the order of their operations. A thread runs all of them
// for its indices, and hands values from one to the next in registers.
type Part struct {
	Count int
	// Row is the length of the rows that are reduced or, with products, the number of indices that
	// share a vector of X. It is zero if there are neither.
	Row        int
	Statements []Statement
}

// Kernel is parts that don't depend on each other, each with workgroups of its own.
// Either all of them have products, or none has.
type Kernel struct {
	Parts []Part
	// X is the vectors that the products multiply, each of Terms elements.
	X     View
	Terms int
	// Prologue computes X. Each workgroup runs it for its own vector.
	Prologue Part
	// Host, if set, is the one product, which its own templates compute. Its views then only say what it reads.
	Host *matmul.Product
	// Reduction, if set, is the whole kernel, and the element-wise family runs it. There are no parts then.
	Reduction *Reduction
}

// Joined returns the statements of both parts over p's range, and false if their rows differ.
func (p Part) Joined(other Part) (Part, bool) {
	statements := slices.Concat(p.Statements, other.Statements)
	slices.SortStableFunc(statements, func(a, b Statement) int { return a.Op - b.Op })
	joined := Part{p.Count, cmp.Or(p.Row, other.Row), statements}
	return joined, p.Count == other.Count && (other.Row == 0 || other.Row == joined.Row)
}

// Dealt returns p over a shorter range, with each statement once for each hand: see [View.Share].
func (p Part) Dealt(run, hands int) (Part, bool) {
	dealt, ok := Part{Count: p.Count / hands, Row: p.Row / hands}, p.reductions() == 0 && p.Row%(run*hands) == 0
	for _, s := range p.Statements {
		for hand := 0; ok && hand < hands; hand++ {
			var share Statement
			share, ok = s.withViews(func(v *View) (View, bool) { return v.Share(run, hands, hand) })
			dealt.Statements = append(dealt.Statements, share)
		}
	}
	return dealt, ok
}

// Stretched returns a part that has an index for each row as one that does the same all along rows of a length.
func (p Part) Stretched(row int) (Part, bool) {
	stretched, ok := Part{Count: p.Count * row, Row: row, Statements: slices.Clone(p.Statements)}, p.Row == 0
	for i := 0; ok && i < len(p.Statements); i++ {
		stretched.Statements[i], ok = p.Statements[i].withViews(func(v *View) (View, bool) { return v.Stretched(row) })
	}
	return stretched, ok
}

func (s Statement) withViews(change func(*View) (View, bool)) (changed Statement, ok bool) {
	s.Dst, ok = change(&s.Dst)
	s.Inputs = slices.Clone(s.Inputs)
	for i := 0; ok && i < len(s.Inputs); i++ {
		s.Inputs[i], ok = change(&s.Inputs[i])
	}
	return s, ok
}

func (p *Part) total(of func(s *Statement) int) (sum int) {
	for i := range p.Statements {
		sum += of(&p.Statements[i])
	}
	return sum
}

func (p *Part) reductions() int {
	return p.total(func(s *Statement) int {
		if s.Formula == nil {
			return 0
		}
		return s.Formula.Graph.Reductions
	})
}

func (p *Part) work() int {
	return p.total(func(s *Statement) int {
		if s.Formula == nil {
			return 0
		}
		return max(s.Formula.Graph.Work, 1)
	})
}

// weights returns the input of each product.
func (p *Part) weights() (views []*View) {
	for i := range p.Statements {
		if s := &p.Statements[i]; s.Formula == nil {
			views = append(views, &s.Inputs[0])
		}
	}
	return views
}

// parts yields the prologue, and then each part.
func (k *Kernel) parts(yield func(*Part) bool) {
	for i, more := 0, yield(&k.Prologue); more && i < len(k.Parts); i++ {
		more = yield(&k.Parts[i])
	}
}

// Statements yields each statement with its part, starting with those of the prologue.
func (k *Kernel) Statements() iter.Seq2[*Part, *Statement] {
	return func(yield func(*Part, *Statement) bool) {
		for p := range k.parts {
			for j := range p.Statements {
				if !yield(p, &p.Statements[j]) {
					return
				}
			}
		}
	}
}

// source returns the last statement before an operation that writes any of a view, or nil.
// ok is false unless that statement is in the given part, and has the very same view.
func (k *Kernel) source(v *View, op int, from *Part) (last *Statement, ok bool) {
	for p := range k.parts {
		// Most views were written just before they are read, so the search goes backwards and ends early.
		for i := len(p.Statements) - 1; i >= 0 && (last == nil || p.Statements[i].Op >= last.Op); i-- {
			if s := &p.Statements[i]; s.Op < op && s.Dst.Overlaps(v) {
				last, ok = s, p == from && s.Dst.same(v)
			}
		}
	}
	return last, ok || last == nil
}

// read is a view that an operation reads, with the one part that could hand it over in registers.
type read struct {
	view *View
	op   int
	from *Part
}

func (k *Kernel) reads() (reads []read) {
	for p, s := range k.Statements() {
		for i := range s.Inputs {
			reads = append(reads, read{&s.Inputs[i], s.Op, p})
		}
		if s.Formula == nil {
			reads = append(reads, read{&k.X, s.Op, &k.Prologue})
		}
		if s.Row.Buffer != nil {
			reads = append(reads, read{&s.Row, s.Op, nil})
		}
	}
	return reads
}

// Handovers returns how many inputs come from another statement rather than from memory. ok is false
// if the kernel would not give the results of running its operations in order, because one thread
// would read or write what another writes.
func (k *Kernel) Handovers() (count int, ok bool) {
	for _, r := range k.reads() {
		source, ok := k.source(r.view, r.op, r.from)
		if !ok || source == nil && !k.canLoad(r) {
			return 0, false
		}
		if source != nil {
			count++
		}
	}
	for p, s := range k.Statements() {
		for q, t := range k.Statements() {
			if s.Op < t.Op && s.IsKept && t.IsKept && s.Dst.Overlaps(&t.Dst) && (p != q || !s.Dst.same(&t.Dst)) {
				return 0, false
			}
		}
	}
	return count, k.hasOneX()
}

// canLoad reports whether any store to a view is made by the one thread that loads the same element.
func (k *Kernel) canLoad(r read) bool {
	for p, s := range k.Statements() {
		if s.IsKept && s.Dst.Overlaps(r.view) && (p != r.from || p == &k.Prologue || !s.Dst.same(r.view) || s.Dst.repeats()) {
			return false
		}
	}
	return true
}

// hasOneX reports whether every product would find the same values in X, which are the prologue's if there is one.
func (k *Kernel) hasOneX() bool {
	want := k.xSource()
	for _, s := range k.Statements() {
		if source, _ := k.source(&k.X, s.Op, &k.Prologue); s.Formula == nil && source != want {
			return false
		}
	}
	return want != nil || len(k.Prologue.Statements) == 0
}

// xSource returns the last statement of the prologue that writes X, or nil.
func (k *Kernel) xSource() *Statement {
	for i := range slices.Backward(k.Prologue.Statements) {
		if s := &k.Prologue.Statements[i]; s.Dst.same(&k.X) {
			return s
		}
	}
	return nil
}
