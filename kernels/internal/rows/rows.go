// Package rows is the family of kernels that move whole rows: gathers, scatters, and copies from
// and to quantized tensors.
package rows

import (
	"embed"
	"errors"
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
	"github.com/prewgsl/prewgsl/kernels/internal/operation"
)

//go:embed shaders
var shaders embed.FS

// ErrIndexOutOfRange is the fault that a launch raises for an index outside its table.
var ErrIndexOutOfRange = errors.New("a row index of GET_ROWS or SET_ROWS was out of range")

// The kinds of Get and Set.
var (
	GetKind = operation.Define("GET_ROWS", 2, refuseRows)
	SetKind = operation.Define("SET_ROWS", 2, refuseRows)
)

func refuseRows(dst formats.Type, sources operation.Types) string {
	if indices := sources[1]; indices != formats.I32 && indices != formats.U32 && indices != formats.I64 {
		return "the indices are i32, u32 or i64"
	}
	if src := sources[0]; src == dst && dst.Plain() || src.Float() && dst.Float() || convertsBlocks(dst, src) {
		return ""
	}
	return "it keeps the type, or converts between a float type and another float or a quantized type"
}

// Get gathers rows. Its inputs are the table and the indices.
type Get struct{ operation.Call }

// Check compares the shapes.
func (op *Get) Check() error {
	dst, table, indices := &op.Dst.Layout, &op.Inputs[0].Layout, &op.Inputs[1].Layout
	switch {
	case table.Rank < 2 || dst.Rank < 1 || dst.SizeFromEnd(0) != table.SizeFromEnd(0):
		return fmt.Errorf("%s: the table %s needs at least two axes, and rows as long as those of the destination %s", op.Kind, table, dst)
	case !layout.FitsAxes(indices, 0, dst, 1, layout.Equal):
		return fmt.Errorf("%s: the indices %s need the shape of the destination %s without its last axis", op.Kind, indices, dst)
	case !layout.FitsAxes(table, 2, dst, 2, layout.Divides):
		return fmt.Errorf("%s: each leading axis of the table %s must divide that of the destination %s", op.Kind, table, dst)
	}
	return checkTableRows(op.Kind, table, dst)
}

// Record adds the launches to the batch.
func (op *Get) Record(b *jit.Batch) { move(b, modeGet, op.Dst, op.Inputs[0], op.Inputs[1], false) }

// Set scatters rows into the destination, which is the table. Its inputs are the rows and the indices.
type Set struct {
	operation.Call
	// IsDistinct promises that no index is repeated, which saves the launch that looks for that.
	IsDistinct bool
}

// Check compares the shapes.
func (op *Set) Check() error {
	table, src, indices := &op.Dst.Layout, &op.Inputs[0].Layout, &op.Inputs[1].Layout
	switch {
	case table.Rank < 2 || src.Rank < 1 || table.SizeFromEnd(0) != src.SizeFromEnd(0) || !layout.FitsAxes(src, 2, table, 2, layout.Equal):
		return fmt.Errorf("%s: the table %s needs at least two axes, and may differ from the source %s only in its number of rows", op.Kind, table, src)
	case indices.SizeFromEnd(0) != src.SizeFromEnd(1) || !layout.FitsAxes(indices, 1, src, 2, layout.Divides):
		return fmt.Errorf("%s: the indices %s need one for each row of the source %s, and leading axes that divide its own", op.Kind, indices, src)
	}
	return checkTableRows(op.Kind, table, src)
}

// Record adds the launches to the batch.
func (op *Set) Record(b *jit.Batch) {
	move(b, modeSet, op.Dst, op.Inputs[0], op.Inputs[1], op.IsDistinct)
}

// checkTableRows refuses a table so long that the kernel could take a negative index for one of its rows.
func checkTableRows(kind *operation.Kind, table, moved *layout.Layout) error {
	if moved.Count() > 0 && table.SizeFromEnd(1) >= 1<<31 {
		return fmt.Errorf("%s: the table %s has 2^31 rows or more", kind, table)
	}
	return nil
}
