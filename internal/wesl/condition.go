package wesl

import source "github.com/prewgsl/prewgsl/internal/template/syntax"

// A Condition is a statement about features: twice the index of a gate, plus one if that is negated.
type Condition int32

// The conditions that depend on no feature.
const (
	False Condition = iota
	True
)

// Not is the opposite condition.
func (c Condition) Not() Condition { return c ^ 1 }

// Split returns the index of the condition's gate, and whether it is negated.
func (c Condition) Split() (gate int, isNegated bool) { return int(c >> 1), c&1 != 0 }

// A Gate holds if its feature is on or, if it has none, if both A and B hold. Those are of earlier gates.
type Gate struct {
	Feature string
	A, B    Condition
}

// A Circuit holds the gates of a program's conditions. The first is that of False.
type Circuit struct{ Gates []Gate }

// An Evaluator decides conditions for one set of features.
type Evaluator struct {
	gates  []Gate
	isOn   func(feature string) bool
	values []int8 // for each gate, 1 or -1 once it is known
}

// Evaluator returns an evaluator that asks about a feature at most once, and only if it needs to know.
// It asks about what is outside or earlier in the source first.
func (c *Circuit) Evaluator(isOn func(feature string) bool) *Evaluator {
	e := &Evaluator{c.Gates, isOn, make([]int8, len(c.Gates))}
	e.values[0] = -1
	return e
}

// Holds reports whether a condition holds.
func (e *Evaluator) Holds(c Condition) bool {
	i, isNegated := c.Split()
	if e.values[i] == 0 {
		e.values[i] = -1
		if g := &e.gates[i]; g.Feature == "" && e.Holds(g.A) && e.Holds(g.B) || g.Feature != "" && e.isOn(g.Feature) {
			e.values[i] = 1
		}
	}
	return e.values[i] > 0 != isNegated
}

// A builder adds gates to a circuit, each once, and holds the link's budget of work.
type builder struct {
	circuit  *Circuit
	features map[string]Condition
	products map[[2]Condition]Condition
	rootName string
	work     int
}

// workOutput is what a piece or a failure costs. A step on conditions costs 1.
const workOutput = 8

func newBuilder(c *Circuit, rootName string) builder {
	c.Gates = make([]Gate, 1)
	return builder{circuit: c, features: map[string]Condition{}, products: map[[2]Condition]Condition{}, rootName: rootName}
}

func (b *builder) charge(work int) {
	if b.work += work; b.work > maxWork || len(b.products) > maxGates {
		b.refuseWork()
	}
}

func (b *builder) refuseWork() {
	refuse((&source.File{Name: b.rootName}).Errorf("linking takes more work than the limit allows: look for names or conditions that multiply"))
}

func (b *builder) add(g Gate) Condition {
	b.circuit.Gates = append(b.circuit.Gates, g)
	return Condition(2 * (len(b.circuit.Gates) - 1))
}

func (b *builder) feature(name string) Condition {
	c, ok := b.features[name]
	if !ok {
		c = b.add(Gate{Feature: name})
		b.features[name] = c
	}
	return c
}

func (b *builder) or(x, y Condition) Condition { return b.and(x.Not(), y.Not()).Not() }

func (b *builder) and(x, y Condition) Condition {
	b.charge(1)
	switch {
	case x == True || y == False || x == y:
		return y
	case y == True || x == False:
		return x
	}
	c, ok := b.products[[2]Condition{x, y}]
	if ok {
		return c
	}
	// Nothing depends on these rules, but they keep the circuit small: most uses repeat the guard of what they use.
	const depth = 2
	switch {
	case b.implies(x, y, depth):
		c = x
	case b.implies(y, x, depth):
		c = y
	case b.implies(x, y.Not(), depth):
		c = False
	default:
		c = b.add(Gate{A: x, B: y})
	}
	b.products[[2]Condition{x, y}] = c
	return c
}

// implies reports whether y is seen to follow from x, by opening gates to the given depth.
func (b *builder) implies(x, y Condition, depth int) bool {
	if x == y || depth == 0 {
		return x == y
	}
	for _, pair := range [2][2]Condition{{x, y}, {y.Not(), x.Not()}} {
		i, isNegated := pair[0].Split()
		if g := &b.circuit.Gates[i]; !isNegated && g.Feature == "" && (b.implies(g.A, pair[1], depth-1) || b.implies(g.B, pair[1], depth-1)) {
			return true
		}
	}
	return false
}
