package lower

import (
	"encoding/binary"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/constant"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// largeTable is the size in bytes from which a constant table is better off in a buffer.
const largeTable = 256

// isLargeTable says that an index expression looks something up in a large constant.
func (m *Module) isLargeTable(n *syntax.Node) bool {
	return m.IsConstant(n.First) && m.Of(n.Second()).Phase != check.ConstPhase && suitsBuffer(m.TypeOf(n.First))
}

func suitsBuffer(t *types.Type) bool { return t.Size() >= largeTable && !t.Has(types.HoldsBool) }

// tableIn returns the large constant that the var or let which a node names starts with, or nil.
func (m *Module) tableIn(n *syntax.Node) *constant.Value {
	s := m.SymbolOf(n)
	if n.Kind != syntax.IdentExpr || s == nil || s.Kind != check.VarSymbol && s.Kind != check.LetSymbol {
		return nil
	}
	start := s.Decl.Child(syntax.DeclaredName).Next
	if start == nil || !m.IsConstant(start) || !suitsBuffer(s.Type) {
		return nil
	}
	return m.ValueOf(start)
}

// A tableBuffer gathers constant tables as the members of one read-only storage variable.
// Otherwise each invocation gets its own copy, and lavapipe takes half a minute to compile 8 KiB.
type tableBuffer struct {
	*writer
	group   int
	limit   int
	members []any
	byText  map[string]string
	byValue map[*constant.Value]string
}

func moveTablesToBuffer(w *writer, target Target) rule {
	b := &tableBuffer{writer: w, group: target.TableGroup, limit: target.TableBytes, byText: map[string]string{}, byValue: map[*constant.Value]string{}}
	b.replaceUnchanged()
	return func(n *syntax.Node) bool {
		if n.Kind != syntax.IndexExpr || !w.isLargeTable(n) || b.member(w.ValueOf(n.First)) == "" {
			return false
		}
		w.print(b.place(w.ValueOf(n.First)), "[", n.Second(), "]")
		return true
	}
}

// replaceUnchanged moves the tables that are a let, or a var that nothing can write to. Many shaders
// have those, since older runtimes could index no const.
func (b *tableBuffer) replaceUnchanged() {
	var uses []*syntax.Node
	mayChange := map[*check.Symbol]bool{}
	for _, s := range b.kept {
		s.Decl.Walk(func(n *syntax.Node) bool {
			if n.Kind == syntax.AssignStmt || n.Kind == syntax.IncrementStmt || n.Kind == syntax.UnaryExpr && isPointer(b.TypeOf(n)) {
				mayChange[b.SymbolOf(b.wholeOf(n.First))] = true
			} else if b.tableIn(n) != nil {
				uses = append(uses, n)
			}
			return true
		})
	}
	for _, n := range uses {
		if !mayChange[b.SymbolOf(n)] && b.member(b.tableIn(n)) != "" {
			b.replaced[n] = b.place(b.tableIn(n))
		}
	}
}

// place is the reference to a table that is a member of the buffer.
func (b *tableBuffer) place(v *constant.Value) string {
	return b.helper("tables", "", func(name string) {
		layout := b.fresh("Tables")
		b.print("struct ", layout, " { ", separated(b.members), " }\n",
			"@group(", b.group, ") @binding(0) var<storage, read> ", name, ": ", layout, ";\n")
	}) + "." + b.member(v)
}

// member is the name of a table in the buffer, or empty if it doesn't fit.
func (b *tableBuffer) member(v *constant.Value) string {
	if name, isKnown := b.byValue[v]; isKnown {
		return name
	}
	const widestAlignment = 16
	text, offset := b.literal(v), types.RoundUp(len(b.tables), widestAlignment)
	if b.byText[text] == "" && v.Type.Align() <= widestAlignment && offset+types.RoundUp(v.Type.Size(), widestAlignment) <= b.limit {
		b.byText[text] = b.fresh("table")
		b.members = append(b.members, []any{"@align(", widestAlignment, ") ", b.byText[text], ": ", v.Type})
		b.tables = append(b.tables, make([]byte, offset+types.RoundUp(v.Type.Size(), widestAlignment)-len(b.tables))...)
		putValue(b.tables[offset:], v)
	}
	b.byValue[v] = b.byText[text]
	return b.byValue[v]
}

func putValue(to []byte, v *constant.Value) {
	switch t := v.Type; {
	case t == types.F16Type:
		binary.LittleEndian.PutUint16(to, uint16(constant.Bits(v)))
	case t.IsScalar():
		binary.LittleEndian.PutUint32(to, uint32(constant.Bits(v)))
	default:
		for i, part := range v.Parts {
			putValue(to[types.PartOffset(t, i):], part)
		}
	}
}
