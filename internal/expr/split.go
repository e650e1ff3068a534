package expr

import "slices"

// This file cuts up graphs that are too much for one kernel.

// Pieces are the graphs of some nodes, and the rest of a graph, which reads their results from consecutive new operands.
type Pieces struct {
	Parts []*Graph
	Rest  *Graph
}

func (g *Graph) split(operand int, ids ...int) (p Pieces) {
	var rest builder
	replaced := map[int]int{}
	for i, id := range ids {
		n := &g.nodes[id]
		stored := max(n.kind, Int) // no tensor holds bools
		var b builder
		p.Parts = append(p.Parts, b.graph(b.cast(b.copyOf(g.nodes, id, nil), stored)))
		leaf := rest.add(node{op: tensorLeaf, kind: stored, leaf: Scalar{Operand: operand + i}, wide: n.wide, varies: n.varies})
		replaced[id] = rest.cast(leaf, n.kind)
	}
	p.Rest = rest.graph(rest.copyOf(g.nodes, len(g.nodes)-1, replaced))
	return p
}

// SplitInputs takes out the subexpression that reads the most tensors, up to limit, which is at
// least 3. Its result is the given operand of the rest.
func (g *Graph) SplitInputs(limit, operand int) Pieces {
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
	return g.split(operand, best)
}

// SplitWork takes out a subexpression of up to limit work. Each of its values that the rest uses too
// becomes a part, so it chooses the one that takes out the most work for each part.
func (g *Graph) SplitWork(limit, operand int) Pieces {
	// Computing a value again beats storing it if that takes no more than this.
	const slightWork = 2
	own, work, uses := make([]int, len(g.nodes)), make([]int, len(g.nodes)), make([]int, len(g.nodes))
	for id, n := range g.nodes {
		own[id] = n.work()
		for _, argument := range n.inputs() {
			uses[argument]++
		}
	}
	var best []int
	bestWork, needs, usesWithin := 0, make([][]int, len(g.nodes)), make([]int, len(g.nodes))
	for id, n := range g.nodes {
		if slices.ContainsFunc(n.inputs(), func(argument int) bool { return work[argument] > limit }) {
			work[id] = limit + 1
			continue
		}
		within := []int{id}
		for _, argument := range n.inputs() {
			within = append(within, needs[argument]...)
		}
		slices.Sort(within)
		needs[id] = slices.Compact(within)
		for _, member := range needs[id] {
			work[id], usesWithin[member] = work[id]+own[member], 0
			for _, argument := range g.nodes[member].inputs() {
				usesWithin[argument]++
			}
		}
		parts := slices.DeleteFunc(slices.Clone(needs[id]), func(member int) bool { return work[member] <= slightWork || usesWithin[member] == uses[member] })
		if len(parts) > 0 && work[id] <= limit && work[id]*len(best) >= bestWork*len(parts) {
			best, bestWork = parts, work[id]
		}
	}
	return g.split(operand, best...)
}

// SplitReduction takes out the first reduction, whose result is the given operand of the rest.
func (g *Graph) SplitReduction(operand int) Pieces {
	return g.split(operand, g.firstReduction())
}

// SplitSegments is SplitReduction for a part that reduces each segment of a row by itself. The rest
// reduces those results in the same way.
func (g *Graph) SplitSegments(operand int) Pieces {
	id := g.firstReduction()
	var b builder
	n := &g.nodes[id]
	partials := b.add(node{op: tensorLeaf, kind: n.kind, leaf: Scalar{Operand: operand}, wide: true, varies: true})
	return Pieces{g.split(operand, id).Parts, b.graph(b.copyOf(g.nodes, len(g.nodes)-1, map[int]int{id: b.apply(n.op, n.kind, partials)}))}
}

func (g *Graph) firstReduction() int {
	return slices.IndexFunc(g.nodes, func(n node) bool { return n.reduces() })
}
