package expr

import (
	"fmt"
	"slices"
	"strings"
)

// Code is a graph as the kernels' expression.wgsl takes it.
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
	nodes              []node
	written, sensitive []bool
	// shared marks the nodes that come from scalars and reductions alone. A thread computes those once.
	shared                             []bool
	macros, statements, onceStatements strings.Builder
	// suffix ends the name of each macro of a phase.
	suffix string
	// isComposed says that each leaf has the number of its input or parameter already.
	isComposed bool
}

func spell(nodes []node) Code {
	s := newSpeller(nodes)
	s.writePhases(len(nodes) - 1)
	quads := (max(len(s.Floats), len(s.Ints), 1) + 3) / 4
	fmt.Fprintf(&s.macros, "REDUCTIONS=%d\nINPUTS=%d\nSCALAR_QUADS=%d", s.Reductions, len(s.Tensors), quads)
	s.Macros = s.macros.String()
	return s.Code
}

func newSpeller(nodes []node) *speller {
	s := &speller{nodes: nodes, written: make([]bool, len(nodes)), sensitive: sensitive(nodes), shared: make([]bool, len(nodes))}
	for id, n := range nodes {
		s.shared[id] = n.reduces() || n.op != tensorLeaf && !slices.ContainsFunc(n.inputs(), func(input int) bool { return !s.shared[input] })
	}
	return s
}

func (s *speller) writePhases(results ...int) {
	for id, n := range s.nodes {
		if n.reduces() {
			phase := s.Reductions
			s.writePhase(n.arguments[0])
			fmt.Fprintf(&s.macros, "REDUCTION%[1]s=%[2]s\nKIND%[1]s=%[3]s\n", s.phase(), reductions[n.op], n.kind)
			s.assign(id, fmt.Sprintf("vec4(reduced%d)", phase))
			s.Reductions++
		}
	}
	s.writePhase(results...)
	for _, l := range libraries {
		if slices.ContainsFunc(s.nodes, func(n node) bool { return slices.Contains(l.functions, n.op) }) {
			fmt.Fprintf(&s.macros, "%s=1\n", l.macro)
		}
	}
}

func (s *speller) phase() string { return fmt.Sprint(s.Reductions, s.suffix) }

// sensitive marks the nodes in which a small error could make a large one in the result, as in
// ceil(a / b). The others reach the result only through products and quotients.
func sensitive(nodes []node) []bool {
	marked := make([]bool, len(nodes))
	for id, n := range slices.Backward(nodes) {
		for _, argument := range n.inputs() {
			marked[argument] = marked[argument] || marked[id] || n.op != "*" && n.op != "/" && n.op != "prefix -"
		}
	}
	return marked
}

// name is a node's variable for quad Q of step S.
func (s *speller) name(id int) string {
	if s.shared[id] {
		return fmt.Sprintf("v%d", id)
	}
	return fmt.Sprintf("v%d_##S##_##Q", id)
}

func (s *speller) writePhase(results ...int) {
	for _, result := range results {
		for id, needed := range reachable(s.nodes, result, nil) {
			if needed && !s.written[id] {
				s.assign(id, s.value(id))
			}
		}
	}
	fmt.Fprintf(&s.macros, "ONCE%s=%s\n", s.phase(), &s.onceStatements)
	s.onceStatements.Reset()
	fmt.Fprintf(&s.macros, "PHASE%[1]s(S, Q)=%[2]s\nRESULT%[1]s(S, Q)=%[3]s\n", s.phase(), &s.statements, s.name(results[0]))
	s.statements.Reset()
}

func (s *speller) assign(id int, value string) {
	statements := &s.statements
	if s.shared[id] {
		statements = &s.onceStatements
	}
	fmt.Fprintf(statements, "let %s = %s; ", s.name(id), value)
	s.written[id] = true
}

func (s *speller) value(id int) string {
	n := &s.nodes[id]
	number := func(next int) int {
		if s.isComposed {
			return n.leaf.Operand
		}
		return next
	}
	parameter := func(list *[]Scalar, field string) string {
		i := number(len(*list))
		*list = append(*list, n.leaf)
		return fmt.Sprintf("vec4(%s(params.%s[%d][%d]))", n.kind, field, i/4, i%4)
	}
	switch {
	case n.op == tensorLeaf:
		s.Tensors = append(s.Tensors, n.leaf.Operand)
		return fmt.Sprintf("INPUT(%d, S, Q)", number(len(s.Tensors)-1))
	case n.op == scalarLeaf && n.kind == Float:
		return parameter(&s.Floats, "floats")
	case n.op == scalarLeaf:
		return parameter(&s.Ints, "ints")
	}
	code := operations()[n.op].code
	if rough, ok := roughForms[n.op]; ok && n.kind == Float && !s.sensitive[id] {
		code = rough
	}
	return strings.NewReplacer("$0", s.argument(n, 0), "$1", s.argument(n, 1), "$2", s.argument(n, 2), "$T", n.kind.String()).Replace(code)
}

// argument hides each step of a chain of float arithmetic from the next. Compilers would otherwise take
// (x + y) - y for x, and round only one of the products in x * x - y * y. A kernel that stores 16-bit
// floats has little time to spare and 13 bits more than it needs, so there only sums are kept from regrouping.
func (s *speller) argument(n *node, i int) string {
	id := n.arguments[i]
	from := &s.nodes[id]
	// They also take x - x for 0, however they come to see that its sides are equal.
	isSubtracted := n.op == "-" && i == 1 || from.op == "prefix -"
	for from.op == "prefix -" {
		from = &s.nodes[from.arguments[0]]
	}
	hidden := fmt.Sprintf("%s(%s)", []string{"hidden", "hidden_otherwise"}[i%2], s.name(id))
	switch {
	case n.isFloatSum() && (from.isFloatSum() || isSubtracted):
		return hidden
	case n.isFloatArithmetic() && from.isFloatArithmetic():
		return fmt.Sprintf("ROUGH_OR(%s, %s)", s.name(id), hidden)
	}
	return s.name(id)
}

func (n *node) isFloatSum() bool        { return n.kind == Float && (n.op == "+" || n.op == "-") }
func (n *node) isFloatArithmetic() bool { return n.isFloatSum() || n.kind == Float && n.op == "*" }
