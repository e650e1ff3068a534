package reduce

import (
	"cmp"
	"slices"

	"github.com/prewgsl/prewgsl/internal/gen/program"
)

// A number is an integer expression, with what is known of its value.
type number struct {
	node    *program.Node
	known   map[int64]set // the variants for which it may have each value
	unknown set           // and those for which it may have any
	mayFail bool
}

func (n number) isKnown() bool { return isEmpty(n.unknown) && !n.mayFail && len(n.known) > 0 }

func (r *reducer) constant(value int64) number {
	return number{program.Constant(value), map[int64]set{value: r.path}, empty, false}
}

func (r *reducer) truth(holds bool) number {
	if holds {
		return r.constant(1)
	}
	return r.constant(0)
}

func (r *reducer) unknown(node *program.Node) number {
	return number{node, nil, r.path, node.MayFail()}
}

// failure is a number whose evaluation ends the run.
func (r *reducer) failure(format string, args ...any) number {
	return number{program.Fail(r.message(format, args...)), nil, empty, true}
}

// heldIn returns a number that has been stored in a register.
func (r *reducer) heldIn(register *program.Register, n number) number {
	n.node = program.Load(register)
	return r.fold(n)
}

// fold replaces a number that has only one value by that value, and a test that one axis decides by a
// test of that axis. Most macros then need no register.
func (r *reducer) fold(n number) number {
	switch {
	case !n.isKnown():
	case len(n.known) == 1:
		for value := range n.known {
			n.node = program.Constant(value)
		}
	case len(n.known) == 2 && n.known[0] != nil && n.known[1] != nil:
		n.node = cmp.Or(r.axisTest(n.known[1], n.known[0]), n.node)
	}
	return n
}

// axisTest returns a short test of one axis that tells two sets apart, or nil if there is none.
func (r *reducer) axisTest(holds, fails set) *program.Node {
	const mostValues, mostDecisions = 3, 12
	for _, d := range r.decisions(holds, mostDecisions) {
		listed, others, answer := r.valuesIn(holds, d.axis), r.valuesIn(fails, d.axis), int64(1)
		if len(others) < len(listed) {
			listed, others, answer = others, listed, 0
		}
		if len(listed) > mostValues || slices.ContainsFunc(listed, func(value int) bool { return slices.Contains(others, value) }) {
			continue
		}
		test := program.Constant(1 - answer)
		for _, value := range listed {
			test = program.If(program.Equals(program.Load(r.axes[d.axis]), int64(value)), program.Constant(answer), test)
		}
		return test
	}
	return nil
}

func (r *reducer) binary(op program.Op, a, b number) number {
	const mostPairs = 1024
	r.charge(workCase)
	n := number{
		node:  program.Binary(op, a.node, b.node, r.message("the expression divides by zero or overflows a 64-bit integer")),
		known: map[int64]set{}, unknown: r.union(a.unknown, b.unknown),
	}
	if len(a.known)*len(b.known) > mostPairs {
		return r.unknown(n.node)
	}
	n.mayFail = a.mayFail || b.mayFail || op >= program.Add && !isEmpty(n.unknown)
	for x, withX := range a.known {
		for y, withY := range b.known {
			variants := r.intersection(withX, withY)
			if value, ok := op.Apply(x, y); ok {
				include(r, n.known, value, variants)
			} else if !isEmpty(variants) {
				n.mayFail = true
			}
		}
	}
	return r.fold(n)
}

func (r *reducer) not(n number) number { return r.binary(program.Same, n, r.constant(0)) }

// normal makes every number but 0 into 1.
func (r *reducer) normal(n number) number {
	if n.node.IsBoolean() {
		return n
	}
	return r.not(r.not(n))
}

// outcomes returns the variants on the path for which a number may hold, and those for which it may be 0.
func (r *reducer) outcomes(n number) (holds, fails set) {
	holds, fails = n.unknown, n.unknown
	for value, variants := range n.known {
		if value != 0 {
			holds = r.union(holds, variants)
		} else {
			fails = r.union(fails, variants)
		}
	}
	return r.intersection(holds, r.path), r.intersection(fails, r.path)
}

// split returns the two cases of a test.
func (r *reducer) split(n number) []guarded[bool] {
	holds, fails := r.outcomes(n)
	return []guarded[bool]{{n.node, holds, true}, {nil, fails, false}}
}

// choose joins cases into one number.
func (r *reducer) choose(cases []guarded[number]) number {
	n := number{known: map[int64]set{}, unknown: empty}
	for _, c := range slices.Backward(cases) {
		if n.node == nil {
			n.node = c.value.node
		} else {
			n.node = program.If(c.test, c.value.node, n.node)
		}
		n.unknown = r.union(n.unknown, r.intersection(c.value.unknown, c.variants))
		n.mayFail = n.mayFail || c.value.mayFail || c.test.MayFail()
		for value, variants := range c.value.known {
			include(r, n.known, value, r.intersection(variants, c.variants))
		}
	}
	return r.fold(n)
}
