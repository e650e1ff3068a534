package kernels

import (
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/operation"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// Op names an operation.
type Op string

// The operations, by ggml's names. Dup is both DUP and CONT.
const (
	OpAdd     Op = "ADD"
	OpSub     Op = "SUB"
	OpMul     Op = "MUL"
	OpDiv     Op = "DIV"
	OpDup     Op = "DUP"
	OpCont    Op = "CONT"
	OpCopy    Op = "CPY"
	OpFill    Op = "FILL"
	OpMulMat  Op = "MUL_MAT"
	OpGetRows Op = "GET_ROWS"
	OpSetRows Op = "SET_ROWS"
)

// Supports returns nil if op takes these types, given in the order of its arguments. Otherwise
// its error says why not, and wraps [errors.ErrUnsupported]. The answer is the same on every device.
func Supports(op Op, dst Type, sources ...Type) error {
	types := make([]formats.Type, len(sources))
	for i, source := range sources {
		types[i] = formats.Type(source)
	}
	return operation.Supports(string(op), formats.Type(dst), types)
}

// Templates returns the templates of this package's kernels, for [jit.Device.WarmStart].
func Templates() []*prewgsl.Template { return launch.Templates() }
