package expr

import "fmt"

// Composer joins the graphs of several operations into one that has several results.
type Composer struct{ builder }

// Value is a node of a Composer.
type Value int

// Input returns the value that the kernel's macro INPUT gives for a number.
func (c *Composer) Input(number int, kind Kind) Value {
	return Value(c.add(node{op: tensorLeaf, kind: kind, leaf: Scalar{Operand: number}}))
}

// Apply adds a graph, given the value of each of its Tensors. slot returns the place of each of
// its Floats and Ints in the kernel's parameters.
func (c *Composer) Apply(g *Graph, inputs []Value, slot func(s Scalar, kind Kind) int) Value {
	given, seen := map[int]int{}, map[Value]bool{}
	for i, input := range inputs {
		// The graph was spelled for inputs that differ, and a compiler would take x == x for true.
		for seen[input] {
			input = c.hidden(input)
		}
		given[g.Tensors[i]], seen[input] = int(input), true
	}
	leaves := map[int]int{}
	for id, n := range g.nodes {
		switch n.op {
		case tensorLeaf:
			leaves[id] = given[n.leaf.Operand]
		case scalarLeaf:
			leaves[id] = c.add(node{op: scalarLeaf, kind: n.kind, leaf: Scalar{Operand: slot(n.leaf, n.kind)}})
		}
	}
	return Value(c.copyOf(g.nodes, len(g.nodes)-1, leaves))
}

// Reloaded returns what storing v in a tensor of the named type and loading it would give.
func (c *Composer) Reloaded(v Value, typ string) Value {
	switch typ {
	case "f16", "bf16":
		v = Value(c.apply(typ, Float, int(v)))
	case "i16":
		v = Value(c.apply("low half of", Int, int(v)))
	}
	return c.hidden(v)
}

// hidden keeps the device's compiler from fusing or regrouping the arithmetic before v with that after.
func (c *Composer) hidden(v Value) Value {
	if c.nodes[v].kind != Float {
		return Value(c.apply("same as", c.nodes[v].kind, int(v)))
	}
	return Value(c.apply("kept apart", Float, int(v)))
}

// Graph returns one result as an expression of its own, whose operands are the numbers of the inputs
// and the slots. isWide says which inputs vary along a row.
func (c *Composer) Graph(result Value, isWide func(number int) bool) *Graph {
	var b builder
	leaves := map[int]int{}
	for id, n := range c.nodes {
		if n.op == tensorLeaf && isWide(n.leaf.Operand) {
			n.wide, n.varies = true, true
			leaves[id] = b.add(n)
		}
	}
	return b.graph(b.copyOf(c.nodes, int(result), leaves))
}

// Spell returns the code for some results, and the variable that holds each. The names of its macros
// end in the suffix, and the results are all computed by the last phase.
func (c *Composer) Spell(suffix string, results []Value) (code Code, variables []string) {
	var kept builder
	roots := make([]int, len(results))
	for i, result := range results {
		roots[i] = kept.copyOf(c.nodes, int(result), nil)
	}
	s := newSpeller(kept.nodes)
	s.suffix, s.isComposed = suffix, true
	s.writePhases(roots...)
	fmt.Fprintf(&s.macros, "REDUCTIONS%s=%d", suffix, s.Reductions)
	s.Macros = s.macros.String()
	for _, root := range roots {
		variables = append(variables, s.name(root))
	}
	return s.Code, variables
}
