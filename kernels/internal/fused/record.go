package fused

import (
	"embed"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/prewgsl/prewgsl/internal/expr"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/elementwise"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/matmul"
	"github.com/prewgsl/prewgsl/kernels/internal/rows"
)

//go:embed shaders
var shaders embed.FS

// A class is the kernel's macros, one on each line.
var family = launch.NewFamily(launch.Overlay{shaders, elementwise.Shaders}, "fused.wgsl", func(macros string) (string, []string) {
	return "", strings.Split(macros, "\n")
}, jit.Evictable())

// Launch is a kernel that is planned and spelled. It holds no buffer and no operand, so it serves
// every batch whose operations differ in only those.
type Launch struct {
	// code is for a width of 1, and of 4 if it is an epilogue.
	code     map[int]spelling
	groups   int
	bindings []numberedRange
	// host is the place of the product that has this epilogue, or -1.
	host int
	// reduction, if set, stands for all of the above but the code.
	reduction *numberedReduction
}

type numberedRange struct {
	name        string
	buffer      int
	start, size int64
}

// Batch is what a Launch leaves open.
type Batch interface {
	// Buffer returns the buffer that has a number.
	Buffer(number int) *jit.Buffer
	// Formula and Product return the operation at a place.
	Formula(op int) *elementwise.Formula
	Product(op int) *matmul.Product
}

// Launch returns the launch of a kernel that fits the limits, and whose buffers have these numbers.
func (k *Kernel) Launch(limits *jit.Limits, numbers map[*jit.Buffer]int) (*Launch, error) {
	if k.Reduction != nil {
		return k.Reduction.launch(numbers), nil
	}
	p, ok := k.plan(limits)
	if !ok {
		return nil, errors.New("a fused kernel was planned for other limits")
	}
	l := &Launch{groups: p.groups(), host: -1}
	for i, b := range p.bindings {
		l.bindings = append(l.bindings, numberedRange{"in" + strconv.Itoa(firstNumber+i), numbers[b.buffer], b.start, b.end - b.start})
	}
	if k.Host == nil {
		l.code = map[int]spelling{1: k.spell(&p)}
		return l, nil
	}
	statements := k.Parts[0].Statements
	l.host = statements[slices.IndexFunc(statements, func(s Statement) bool { return s.Formula == nil })].Op
	l.code = map[int]spelling{1: k.spellEpilogue(&p, 1), 4: k.spellEpilogue(&p, 4)}
	return l, nil
}

// Code is equal for launches that share their kernel.
func (l *Launch) Code() string { return l.code[1].macros }

// Record adds the launch, for the buffers and operands of a batch.
func (l *Launch) Record(b *jit.Batch, of Batch) {
	switch {
	case l.reduction != nil:
		l.reduction.record(b, l.code[1], of)
	case l.host < 0:
		b.Dispatch(family.Kernel(b, l.code[1].macros), jit.Groups(l.groups), l.args("params", l.code[1], of))
	default:
		of.Product(l.host).RecordWith(b, func(width int) (string, jit.Args) {
			return l.code[width].macros, l.args("fused_params", l.code[width], of)
		})
	}
}

// params is FusedParams in views.wgsl.
type params struct {
	Zero    uint32
	Numbers [][4]uint32
	Floats  [][4]*jit.Var[float32]
	Ints    [][4]*jit.Var[int32]
}

// args returns the arguments of views.wgsl, whose parameters have the given name.
func (l *Launch) args(name string, code spelling, of Batch) jit.Args {
	floats, ints := code.scalars(of)
	args := jit.Args{
		"fault": jit.Fault{Err: rows.ErrIndexOutOfRange},
		name:    &params{Numbers: inQuads(code.numbers), Floats: inQuads(floats), Ints: inQuads(ints)},
	}
	for _, bound := range l.bindings {
		args[bound.name] = of.Buffer(bound.buffer).Range(bound.start, bound.size).Aligned()
	}
	return args
}

// scalars returns the parameters of the code, for the operands of a batch.
func (code *spelling) scalars(of Batch) ([]*jit.Var[float32], []*jit.Var[int32]) {
	return valuesOf(code.floats, func(op int, s expr.Scalar) *jit.Var[float32] { return of.Formula(op).Float(s) }),
		valuesOf(code.ints, func(op int, s expr.Scalar) *jit.Var[int32] { return of.Formula(op).Int(s) })
}

func valuesOf[T float32 | int32](scalars []scalar[T], operand func(int, expr.Scalar) *jit.Var[T]) []*jit.Var[T] {
	values := make([]*jit.Var[T], len(scalars))
	for i, s := range scalars {
		if values[i] = s.constant; s.constant == nil {
			values[i] = operand(s.op, s.operand)
		}
	}
	return values
}

// inQuads packs values in fours, and fills the last four with repeats.
func inQuads[V any](values []V) (quads [][4]V) {
	for quad := range slices.Chunk(values, 4) {
		quads = append(quads, [4]V{quad[0], quad[1%len(quad)], quad[2%len(quad)], quad[3%len(quad)]})
	}
	return quads
}
