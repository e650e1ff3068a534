package matmul

import (
	"context"
	"errors"
	"fmt"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/operation"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// trial stands in for the stored winner of one launch of a product: the first that it meets.
type trial struct {
	template *prewgsl.Template
	planned  prewgsl.Variant
	bucket   jit.Bucket

	candidate prewgsl.Variant
	kernel    *jit.Kernel
}

func (t *trial) claims(template *prewgsl.Template, planned prewgsl.Variant, bucket jit.Bucket) bool {
	if t.template == nil {
		*t = trial{template: template, planned: planned, bucket: bucket, candidate: planned}
	}
	return t.template == template && t.planned.Key() == planned.Key() && t.bucket == bucket
}

// Tune times other sizes for the product's first launch, and stores the fastest.
func (op *Product) Tune(ctx context.Context, progress func(jit.Trial)) (*jit.Tuning, error) {
	if err := op.Dst.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", op.Kind, err)
	}
	var t trial
	dev := op.Dst.Buffer.Device()
	unsent := dev.Batch()
	if operation.Validate(unsent, op) {
		op.record(unsent, &t)
	}
	if err := unsent.Err(); err != nil {
		return nil, err
	}
	if t.template == nil {
		return nil, errors.New("an empty product has nothing to tune")
	}
	return dev.Tune(ctx, t.template, t.planned, jit.TuneJob{
		Bucket:   t.bucket,
		Progress: progress,
		Launch: func(b *jit.Batch, k *jit.Kernel, v prewgsl.Variant) {
			t.kernel, t.candidate = k, v
			op.record(b, &t)
		},
	})
}
