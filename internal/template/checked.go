package template

import (
	"github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/instrument/marker"
)

// mark writes the block that stands for an #assert or a #print in checked mode, and otherwise nothing.
func (x *expander) mark(n *syntax.Node, p *syntax.Parsed) {
	if s := x.find(marker.Macro, syntax.HashName(marker.Macro)); s == nil || s.macro == nil {
		return
	}
	if x.origins != nil {
		x.origins.add(segment{out: len(x.out), source: int(n.At), frame: x.frame})
	}
	kind, lead, tail := marker.Print, " _ = ", ";"
	if n.Kind == syntax.Assert {
		kind, lead, tail = marker.Assert, " if ", " {}"
	}
	x.write("{ let " + kind.Name(p.Name) + " = 0;")
	for _, operand := range p.Operands {
		x.charge(workCall + len(operand.Text)*workScanByte)
		x.write(lead)
		x.base = int(n.Start) + operand.Offset
		x.expandText(operand.Text, syntax.Lex(nil, operand.Text))
		x.write(tail)
	}
	x.write(" }\n")
}
