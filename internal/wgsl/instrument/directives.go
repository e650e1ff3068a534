package instrument

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/instrument/marker"
	"github.com/prewgsl/prewgsl/internal/wgsl/lower"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// maxPrinted is the most numbers that one #print shows.
const maxPrinted = 64

// runDirective replaces the block that the preprocessor wrote for an #assert or a #print.
func (p *pass) runDirective(n *syntax.Node) bool {
	if n.Kind != syntax.Block || n.First == nil || n.First.Kind != syntax.ValueDecl {
		return false
	}
	name := n.First.Child(syntax.DeclaredName)
	if condition, ok := marker.Assert.Text(name.Name.Text); ok {
		finding := []any{"vec4<u32>(", p.addSite(n, site{kind: assertSite, text: condition}), ", 0u, 0u, 0u)"}
		p.Print("{ ", p.call("note", []any{"!(", n.Second().First, ")"}, finding), "; }")
		return true
	}
	format, ok := marker.Print.Text(name.Name.Text)
	if ok {
		p.print(n, site{kind: printSite, text: format})
	}
	return ok
}

func (p *pass) print(n *syntax.Node, s site) {
	var values []any
	words := 0
	for statement := range n.First.Next.Onwards() {
		if statement.Kind != syntax.PhonyStmt {
			panic(syntax.Errorf(statement.Span, "#print takes expressions"))
		}
		t := p.Concrete(statement.First)
		if words += t.Width(); t.Width() == 0 {
			panic(syntax.Errorf(statement.First.Span, "#print shows scalars and vectors, and this is %s", t))
		}
		values, s.values = append(values, statement.First), append(s.values, t)
	}
	if words > maxPrinted {
		panic(syntax.Errorf(n.Span, "#print shows at most %d numbers, and this has %d", maxPrinted, words))
	}
	p.Prints, p.valueWords = true, max(p.valueWords, words)
	name := p.Helper("checked_print", fmt.Sprint(s.values), func(name string) { p.definePrint(name, s.values) })
	p.Print("{ ", name, "(", lower.Separated(append(values, p.addSite(n, s))...), "); }")
}

func (p *pass) definePrint(name string, values []*types.Type) {
	at, site := p.Local("at"), p.Local("site")
	var parameters, stores []any
	for i, t := range values {
		value := p.Local(fmt.Sprint("argument", i))
		parameters = append(parameters, value, ": ", t, ", ")
		for component := range t.Width() {
			bits := []any{value}
			if t.Kind == types.Vector {
				bits = append(bits, "[", component, "]")
			}
			if t.Scalar.IsFloat() {
				bits = []any{"bitcast<u32>(f32(", bits, "))"}
			} else {
				bits = []any{"u32(", bits, ")"}
			}
			stores = append(stores, []any{"        atomicStore(&", p.runtime("arena"), "[", at, " + ", len(stores), "], ", bits, ");\n"})
		}
	}
	p.Print("fn ", name, "(", parameters, site, ": u32) {\n    let ", at, " = ", p.call("line", site), ";\n",
		"    if ", at, " != 0u {\n", stores, "    }\n}\n")
}

// format fills in the format of a #print with the words that it stored.
func (s *site) format(words []uint32) string {
	pieces, _ := marker.Pieces(s.text) // The preprocessor has checked it.
	var line strings.Builder
	for i, piece := range pieces {
		if line.WriteString(piece); i >= len(s.values) {
			continue
		}
		t := s.values[i]
		components := make([]string, t.Width())
		for j := range components {
			components[j], words = formatScalar(t.Scalar, words[0]), words[1:]
		}
		if t.Kind == types.Vector {
			line.WriteString("(" + strings.Join(components, ", ") + ")")
		} else {
			line.WriteString(components[0])
		}
	}
	return strings.TrimSuffix(line.String(), "\n")
}

func formatScalar(t *types.Type, bits uint32) string {
	switch t.Kind {
	case types.Bool:
		return strconv.FormatBool(bits != 0)
	case types.I32:
		return fmt.Sprint(int32(bits))
	case types.U32:
		return fmt.Sprint(bits)
	}
	return fmt.Sprint(math.Float32frombits(bits))
}
