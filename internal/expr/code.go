package expr

import (
	"fmt"
	"strings"
)

// Code is a graph as kernels/shaders/expression.wgsl takes it.
type Code struct {
	// Macros has a NAME=VALUE on each line. Graphs that differ only in their names and numbers
	// have the same macros.
	Macros string
	// Tensors are the operands that the kernel's inputs stand for, in order.
	Tensors      []int
	Floats, Ints []Scalar
	Reductions   int
}

// speller writes a phase for each reduction, and one for the result. A node is computed in the
// first phase that needs it, so that it holds no register before then.
type speller struct {
	Code
	nodes      []node
	written    []bool
	macros     strings.Builder
	statements strings.Builder
}

func spell(nodes []node) Code {
	s := speller{nodes: nodes, written: make([]bool, len(nodes))}
	for id, n := range nodes {
		if n.reduces() {
			phase := s.Reductions
			s.writePhase(n.arguments[0])
			fmt.Fprintf(&s.macros, "REDUCTION%d=%s\nKIND%d=%s\n", phase, reductions[n.op], phase, n.kind)
			s.assign(id, fmt.Sprintf("vec4(reduced%d)", phase))
			s.Reductions++
		}
	}
	s.writePhase(len(nodes) - 1)
	quads := (max(len(s.Floats), len(s.Ints), 1) + 3) / 4
	fmt.Fprintf(&s.macros, "REDUCTIONS=%d\nINPUTS=%d\nSCALAR_QUADS=%d", s.Reductions, len(s.Tensors), quads)
	s.Macros = s.macros.String()
	return s.Code
}

// name is a node's variable for quad Q of step S.
func name(id int) string { return fmt.Sprintf("v%d_##S##_##Q", id) }

func (s *speller) writePhase(result int) {
	for id, needed := range reachable(s.nodes, result, nil) {
		if needed && !s.written[id] {
			s.assign(id, s.value(&s.nodes[id]))
		}
	}
	fmt.Fprintf(&s.macros, "PHASE%d(S, Q)=%s\nRESULT%d(S, Q)=%s\n", s.Reductions, &s.statements, s.Reductions, name(result))
	s.statements.Reset()
}

func (s *speller) assign(id int, value string) {
	fmt.Fprintf(&s.statements, "let %s = %s; ", name(id), value)
	s.written[id] = true
}

func (s *speller) value(n *node) string {
	parameter := func(list *[]Scalar, field string) string {
		i := len(*list)
		*list = append(*list, n.leaf)
		return fmt.Sprintf("vec4(%s(params.%s[%d][%d]))", n.kind, field, i/4, i%4)
	}
	switch {
	case n.op == tensorLeaf:
		s.Tensors = append(s.Tensors, n.leaf.Operand)
		return fmt.Sprintf("INPUT(%d, S, Q)", len(s.Tensors)-1)
	case n.op == scalarLeaf && n.kind == Float:
		return parameter(&s.Floats, "floats")
	case n.op == scalarLeaf:
		return parameter(&s.Ints, "ints")
	}
	return strings.NewReplacer(
		"$0", name(n.arguments[0]), "$1", name(n.arguments[1]), "$2", name(n.arguments[2]), "$T", n.kind.String(),
	).Replace(operations()[n.op].code)
}
