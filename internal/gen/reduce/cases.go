package reduce

import (
	"slices"

	"github.com/prewgsl/prewgsl/internal/gen/program"
)

// A guarded value is one of a list of cases, of which the first whose test holds is taken at run time.
// The last case has no test.
type guarded[T any] struct {
	test     *program.Node
	variants set // those that may take this case
	value    T
}

// only returns a list of one case.
func only[T any](r *reducer, value T) []guarded[T] { return []guarded[T]{{nil, r.path, value}} }

// feasible leaves out the cases that no variant on the path takes. A test that may fail stays, so that it still does.
func feasible[T any](r *reducer, cases []guarded[T]) []guarded[T] {
	var kept []guarded[T]
	for i, c := range cases {
		needed := c.test.MayFail() || i == len(cases)-1 && (kept == nil || kept[len(kept)-1].test.MayFail())
		if c.variants = r.intersection(c.variants, r.path); needed || !isEmpty(c.variants) {
			kept = append(kept, c)
		}
	}
	kept[len(kept)-1].test = nil
	return kept
}

// flatten replaces each case by the cases that f gives for it. f must not change any macro.
func flatten[A, B any](r *reducer, cases []guarded[A], f func(A) []guarded[B]) []guarded[B] {
	path := r.path
	var all []guarded[B]
	for _, outer := range feasible(r, cases) {
		r.path = outer.variants
		for _, inner := range f(outer.value) {
			r.charge(workCase)
			inner.test = program.And(outer.test, inner.test)
			all = append(all, inner)
		}
	}
	r.path = path
	return all
}

// branch returns a statement that runs what f gives for the case that is taken.
func branch[T any](r *reducer, cases []guarded[T], f func(T) *program.Node) *program.Node {
	if cases = feasible(r, cases); len(cases) == 1 {
		if r.path = cases[0].variants; isEmpty(r.path) {
			return nil
		}
		return f(cases[0].value)
	}
	bodies, ends, at := make([]*program.Node, len(cases)), make([]branchEnd, len(cases)), r.at
	for i, c := range cases {
		r.charge(workCase)
		r.at = at
		ends[i] = r.try(c.variants, func() { bodies[i] = f(c.value) })
	}
	r.merge(ends)
	r.at = at
	node := bodies[len(cases)-1]
	for i, c := range slices.Backward(cases[:len(cases)-1]) {
		node = program.If(c.test, bodies[i], node)
	}
	return node
}

// when returns a statement that runs what f gives if a number is not 0.
func (r *reducer) when(n number, f func() *program.Node) *program.Node {
	return branch(r, r.split(n), func(holds bool) *program.Node {
		if holds {
			return f()
		}
		return nil
	})
}
