package instrument

import (
	"fmt"

	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// A cell is the unit of memory that threads race for: a scalar, or a whole vector, since WGSL lets a
// write to one component touch the others. The cells of a variable are numbered in order.
func isCell(t *types.Type) bool { return t.Width() > 0 || t.Kind == types.Atomic }

// cells counts none for a runtime-sized array.
func cells(t *types.Type) int {
	if isCell(t) {
		return 1
	}
	return cellsBefore(t, t.Parts())
}

// cellsBefore is the number of the cell that holds the start of part i.
func cellsBefore(t *types.Type, i int) (count int) {
	switch {
	case isCell(t):
		return 0
	case t.Kind != types.Struct:
		return i * cells(t.Elem)
	}
	for _, f := range t.Fields[:i] {
		count += cells(f.Type)
	}
	return count
}

// cellsIn counts the cells of a type that is bound to this many bytes.
func cellsIn(t *types.Type, bytes int64) int64 {
	switch last := len(t.Fields) - 1; {
	case !t.Has(types.RuntimeSized):
		return int64(cells(t))
	case t.Kind == types.Struct:
		return int64(cells(t)) + cellsIn(t.Part(last), bytes-int64(t.Fields[last].Offset))
	}
	return bytes / int64(t.Stride()) * int64(cells(t.Elem))
}

// locate spells the cell of a variable that is at a position, and gives its type. The function start
// gives the position of a type's part, in cells or in bytes.
func (v *Variable) locate(position int, start func(t *types.Type, part int) int) (string, *types.Type) {
	name, t := v.name, v.typ
	for !isCell(t) {
		i := 0
		if t.Kind == types.Struct {
			for i+1 < len(t.Fields) && start(t, i+1) <= position {
				i++
			}
			name += "." + t.Fields[i].Name
		} else {
			i = position / start(t, 1)
			name += fmt.Sprintf("[%d]", i)
		}
		position, t = position-start(t, i), t.Part(i)
	}
	return name, t
}
