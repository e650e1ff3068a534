package wgsl

import "encoding/binary"

// largeTable is the size in bytes from which a constant table is better off in a buffer.
const largeTable = 256

// isLargeTable says that an index expression looks something up in a large constant.
func isLargeTable(n *node) bool {
	base := n.first
	return base.isConstant() && n.second().phase != constPhase &&
		base.typ.size >= largeTable && !base.typ.has(holdsBool)
}

// A tableBuffer gathers constant tables as the members of one read-only storage variable.
// Otherwise each invocation gets its own copy, and lavapipe takes half a minute to compile 8 KiB.
type tableBuffer struct {
	*writer
	limit   int
	members []any
	byText  map[string]string
	byValue map[*value]string
}

func moveTablesToBuffer(w *writer, target Target) rule {
	b := &tableBuffer{writer: w, limit: target.TableBytes, byText: map[string]string{}, byValue: map[*value]string{}}
	return func(n *node) bool {
		if n.kind != nIndex || !isLargeTable(n) || b.member(n.first.val) == "" {
			return false
		}
		buffer := w.helper("tables", "", func(name string) {
			layout := w.fresh("Tables")
			w.print("struct ", layout, " { ", separated(b.members), " }\n",
				"@group(", target.TableGroup, ") @binding(0) var<storage, read> ", name, ": ", layout, ";\n")
		})
		w.print(buffer, ".", b.member(n.first.val), "[", n.second(), "]")
		return true
	}
}

// member is the name of a table in the buffer, or empty if it doesn't fit.
func (b *tableBuffer) member(v *value) string {
	if name, isKnown := b.byValue[v]; isKnown {
		return name
	}
	const widestAlignment = 16
	text, offset := b.literal(v), roundUp(len(b.tables), widestAlignment)
	if b.byText[text] == "" && v.typ.align <= widestAlignment && offset+roundUp(v.typ.size, widestAlignment) <= b.limit {
		b.byText[text] = b.fresh("table")
		b.members = append(b.members, []any{"@align(", widestAlignment, ") ", b.byText[text], ": ", v.typ})
		b.tables = append(b.tables, make([]byte, offset+roundUp(v.typ.size, widestAlignment)-len(b.tables))...)
		putValue(b.tables[offset:], v)
	}
	b.byValue[v] = b.byText[text]
	return b.byValue[v]
}

func putValue(to []byte, v *value) {
	switch t := v.typ; {
	case t == f16Type:
		binary.LittleEndian.PutUint16(to, uint16(bitsOf(v)))
	case t.isScalar():
		binary.LittleEndian.PutUint32(to, uint32(bitsOf(v)))
	default:
		for i, part := range v.parts {
			putValue(to[partOffset(t, i):], part)
		}
	}
}
