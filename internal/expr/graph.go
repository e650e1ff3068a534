package expr

import (
	"math"
	"slices"
	"strings"
)

// Leaves of a graph. Every other node is named by its operation or reduction.
const (
	tensorLeaf = "tensor"
	scalarLeaf = "scalar"
)

// Operands that a Scalar can stand for, besides the caller's.
const (
	Literal = -1 - iota
	// RowScale is a power of two, at most one over the row's length, by which a mean scales its
	// terms so that their sum can't overflow. ScaledRowLength is the length times that.
	RowScale
	ScaledRowLength
	// RowLength is a u32.
	RowLength
)

// Scalar is a parameter of the kernel: one of the caller's operands, or a literal's Value.
type Scalar struct {
	Operand int
	Value   float64
}

type node struct {
	op        string
	kind      Kind
	arguments [3]int
	count     int
	leaf      Scalar // for a tensor, only the operand
	// wide says that the value's shape has the row's length, and varies that it may also differ
	// along the row. A reduction is wide and doesn't vary.
	wide, varies bool
	// isNegative tells the literal -0.0 from 0.0, which compare as equal.
	isNegative bool
}

func (n *node) inputs() []int { return n.arguments[:n.count] }

func (n *node) isLiteral() bool { return n.op == scalarLeaf && n.leaf.Operand == Literal }

func (n *node) reduces() bool { return reductions[n.op] != "" }

// work counts no cast, so that storing a part of a graph adds none to it.
func (n *node) work() int {
	for _, l := range libraries {
		if slices.Contains(l.functions, n.op) {
			return l.work
		}
	}
	switch {
	case n.count == 0 || operations()[n.op].signature == conversion || n.op == "is nonzero":
		return 0
	case strings.HasPrefix(operations()[n.op].code, "math_") || n.kind == Float && (n.op == "%" || n.op == "/"):
		return longOperationWork
	}
	return 1
}

// longOperationWork is about the length of a float division, and of the like.
const longOperationWork = 16

// Graph is a typed expression. Each node follows its arguments, the result is last, and no two
// are equal. It is immutable.
type Graph struct {
	nodes []node
	Code
	// Work estimates the instructions that the graph takes for one element.
	Work int
}

// Kind returns the kind of the result.
func (g *Graph) Kind() Kind { return g.root().kind }

// OwnKind is Kind, unless the result is an integer that was only rounded, and so is best stored as one.
func (g *Graph) OwnKind() Kind {
	if root := g.root(); root.op == exactOfInteger {
		return g.nodes[root.arguments[0]].kind
	}
	return g.Kind()
}

// Varies reports whether the result may differ along a row.
func (g *Graph) Varies() bool { return g.root().varies }

func (g *Graph) root() *node { return &g.nodes[len(g.nodes)-1] }

// builder adds nodes, each once.
type builder struct {
	nodes []node
	known map[node]int
}

func (b *builder) add(n node) int {
	if n.count > 0 {
		n.wide, n.varies = false, false
	}
	for _, argument := range n.inputs() {
		n.wide = n.wide || b.nodes[argument].wide
		n.varies = n.varies || b.nodes[argument].varies && !n.reduces()
	}
	id, ok := b.known[n]
	if !ok {
		if b.known == nil {
			b.known = map[node]int{}
		}
		id, b.known[n] = len(b.nodes), len(b.nodes)
		b.nodes = append(b.nodes, n)
	}
	return id
}

func (b *builder) apply(op string, kind Kind, arguments ...int) int {
	n := node{op: op, kind: kind, count: len(arguments)}
	copy(n.arguments[:], arguments)
	return b.add(n)
}

func (b *builder) literal(kind Kind, value float64) int {
	if kind != Float && value == 0 {
		value = 0 // An integer has no -0.
	}
	return b.add(node{op: scalarLeaf, kind: kind, leaf: Scalar{Literal, value}, isNegative: math.Signbit(value)})
}

func (b *builder) cast(id int, kind Kind) int {
	switch from := b.nodes[id].kind; {
	case from == kind:
		return id
	case from == Float && kind == Bool:
		return b.apply("is nonzero", kind, id)
	case b.nodes[id].isExact():
		return b.integerOf(id, kind)
	case from == Float:
		return b.apply("truncate to", kind, id)
	}
	return b.apply("cast to", kind, id)
}

// graph keeps what root needs.
func (b *builder) graph(root int) *Graph {
	var kept builder
	kept.copyOf(b.nodes, root, nil)
	g := &Graph{nodes: kept.nodes, Code: spell(kept.nodes)}
	for i := range g.nodes {
		g.Work += g.nodes[i].work()
	}
	return g
}

// reachable marks the nodes that root needs, short of those that are replaced.
func reachable(nodes []node, root int, replaced map[int]int) []bool {
	needed := make([]bool, root+1)
	needed[root] = true
	for id := root; id >= 0; id-- {
		if _, stop := replaced[id]; needed[id] && !stop {
			for _, argument := range nodes[id].inputs() {
				needed[argument] = true
			}
		}
	}
	return needed
}

// copyOf adds root and what it needs. replaced maps nodes to ones that b already has.
func (b *builder) copyOf(nodes []node, root int, replaced map[int]int) int {
	copies := make([]int, root+1)
	for id, needed := range reachable(nodes, root, replaced) {
		if replacement, ok := replaced[id]; ok {
			copies[id] = replacement
		} else if needed {
			n := nodes[id]
			for i, argument := range n.inputs() {
				n.arguments[i] = copies[argument]
			}
			copies[id] = b.add(n)
		}
	}
	return copies[root]
}

// ForBF16 is As(Float) for a result that is then rounded to bf16.
func (g *Graph) ForBF16() *Graph {
	if g.Kind() == Float && !g.root().isExact() {
		return g
	}
	var b builder
	return b.graph(b.beforeBF16(b.exactOf(b.copyOf(g.nodes, len(g.nodes)-1, nil))))
}

// As returns the graph with its result converted to kind.
func (g *Graph) As(kind Kind) *Graph {
	if g.Kind() == kind {
		return g
	}
	var b builder
	return b.graph(b.cast(b.copyOf(g.nodes, len(g.nodes)-1, nil), kind))
}
