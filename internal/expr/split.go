package expr

import "slices"

// This file cuts up graphs that are too much for one kernel.

// split returns the graph of one node, and the rest of g, which reads that from a new operand.
func (g *Graph) split(id, operand int) (part, rest *Graph) {
	n := &g.nodes[id]
	stored := max(n.kind, Int) // no tensor holds bools
	var b builder
	part = b.graph(b.cast(b.copyOf(g.nodes, id, nil), stored))
	leaf := b.add(node{op: tensorLeaf, kind: stored, leaf: Scalar{Operand: operand}, wide: n.wide, varies: n.varies})
	return part, b.graph(b.copyOf(g.nodes, len(g.nodes)-1, map[int]int{id: b.cast(leaf, n.kind)}))
}

// SplitInputs takes out the subexpression that reads the most tensors, up to limit, which is at
// least 3. Its result is the given operand of the rest.
func (g *Graph) SplitInputs(limit, operand int) (part, rest *Graph) {
	best, most := 0, 0
	reads := make([][]int, len(g.nodes))
	for id, n := range g.nodes {
		if n.op == tensorLeaf {
			reads[id] = []int{n.leaf.Operand}
		}
		for _, argument := range n.inputs() {
			reads[id] = append(reads[id], reads[argument]...)
		}
		slices.Sort(reads[id])
		reads[id] = slices.Compact(reads[id])
		reads[id] = reads[id][:min(len(reads[id]), limit+1)]
		if count := len(reads[id]); count <= limit && count >= most && n.count > 0 {
			best, most = id, count
		}
	}
	return g.split(best, operand)
}

// SplitWork is SplitInputs for the subexpression that takes the most work, up to limit.
func (g *Graph) SplitWork(limit, operand int) (part, rest *Graph) {
	best, work := 0, make([]int, len(g.nodes))
	for id, n := range g.nodes {
		work[id] = n.work()
		for i, argument := range n.inputs() {
			if !slices.Contains(n.inputs()[:i], argument) {
				// A value that is used twice counts twice, so the sum is capped before it can overflow.
				work[id] = min(work[id]+work[argument], limit+1)
			}
		}
		if work[id] <= limit && work[id] >= work[best] {
			best = id
		}
	}
	return g.split(best, operand)
}

// SplitReduction takes out the first reduction, whose result is the given operand of the rest.
func (g *Graph) SplitReduction(operand int) (part, rest *Graph) {
	return g.split(g.firstReduction(), operand)
}

// SplitSegments is SplitReduction for a part that reduces each segment of a row by itself. The rest
// reduces those results in the same way.
func (g *Graph) SplitSegments(operand int) (part, rest *Graph) {
	id := g.firstReduction()
	part, _ = g.split(id, operand)
	var b builder
	n := &g.nodes[id]
	partials := b.add(node{op: tensorLeaf, kind: n.kind, leaf: Scalar{Operand: operand}, wide: true, varies: true})
	return part, b.graph(b.copyOf(g.nodes, len(g.nodes)-1, map[int]int{id: b.apply(n.op, n.kind, partials)}))
}

func (g *Graph) firstReduction() int {
	return slices.IndexFunc(g.nodes, func(n node) bool { return n.reduces() })
}
