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
	base := n.First
	return m.IsConstant(base) && m.Of(n.Second()).Phase != check.ConstPhase &&
		m.TypeOf(base).Size() >= largeTable && !m.TypeOf(base).Has(types.HoldsBool)
}

// A tableBuffer gathers constant tables as the members of one read-only storage variable.
// Otherwise each invocation gets its own copy, and lavapipe takes half a minute to compile 8 KiB.
type tableBuffer struct {
	*writer
	limit   int
	members []any
	byText  map[string]string
	byValue map[*constant.Value]string
}

func moveTablesToBuffer(w *writer, target Target) rule {
	b := &tableBuffer{writer: w, limit: target.TableBytes, byText: map[string]string{}, byValue: map[*constant.Value]string{}}
	return func(n *syntax.Node) bool {
		if n.Kind != syntax.IndexExpr || !w.isLargeTable(n) || b.member(w.ValueOf(n.First)) == "" {
			return false
		}
		buffer := w.helper("tables", "", func(name string) {
			layout := w.fresh("Tables")
			w.print("struct ", layout, " { ", separated(b.members), " }\n",
				"@group(", target.TableGroup, ") @binding(0) var<storage, read> ", name, ": ", layout, ";\n")
		})
		w.print(buffer, ".", b.member(w.ValueOf(n.First)), "[", n.Second(), "]")
		return true
	}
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
