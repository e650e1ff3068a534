package matmul

import (
	"strings"

	"github.com/prewgsl/prewgsl/cache"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// Epilogue takes the place of a product's stores. It gets each sum with its row-major index in the
// destination, width of them at once, and returns the macros, one on each line, and the arguments of shaders/include/epilogue.wgsl.
type Epilogue func(width int) (macros string, args jit.Args)

// TakesEpilogue reports whether each sum is sure to be finished by one launch, rather than added up by several.
func (op *Product) TakesEpilogue(limits *jit.Limits) bool {
	for i := range op.Inputs {
		if _, size := limits.Align(op.Inputs[i].Extent()); size > min(limits.StorageBindingSize, layout.MaxBindingSize) {
			return false
		}
	}
	// A product of few quantized rows converts them to f32 first.
	k := op.Inputs[0].SizeFromEnd(0)
	converted := op.Inputs[0].Type.Quantized() && op.Inputs[0].SizeFromEnd(1) <= MaxTeamColumns
	return k <= maxTurns && !converted
}

// RecordWith adds the launches of a product that takes an epilogue. It stores nothing itself.
func (op *Product) RecordWith(b *jit.Batch, epilogue Epilogue) {
	indices := *op
	dense, _ := layout.Dense(formats.F32, op.Dst.Shape()) // It is the shape of a tensor.
	indices.Dst, indices.epilogue = layout.Tensor{Layout: dense}, epilogue
	indices.Record(b)
}

// withEpilogue adds any epilogue to the variant of a launch that finishes its sums, and keeps its arguments.
func (p *recorder) withEpilogue(v prewgsl.Variant, plan *productPlan) prewgsl.Variant {
	if p.epilogueArgs = nil; p.epilogue == nil || plan.slices > 1 {
		return v
	}
	width := 1
	if store, _ := v.Value("store"); store == "VECTOR" {
		width = 4
	}
	macros, args := p.epilogue(width)
	v, err := launch.Remembered(&finishedVariants, finished{v, macros}, finished.variant)
	p.batch.Fail(err)
	p.epilogueArgs = args
	return v
}

// finished is a product's variant with the macros of an epilogue.
type finished struct {
	product prewgsl.Variant
	macros  string
}

func (f finished) variant() (prewgsl.Variant, error) {
	return f.product.With(strings.Split(f.macros, "\n")...)
}

// A new variant would expand the template again in order to find its key.
var finishedVariants = cache.Memo[finished, prewgsl.Variant]{Limit: launch.MaxGeneratedClasses}
