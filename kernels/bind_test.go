package kernels_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
	"github.com/prewgsl/prewgsl/prewgsl"
)

func TestATensorStandsInArgs(t *testing.T) {
	dev, err := jit.Open(jit.Options{CacheDir: t.TempDir(), Limits: jit.DefaultLimits()})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = dev.Close() }()
	template, parseErr := prewgsl.Parse("own.wgsl", `@group(0) @binding(0) var<storage, read_write> x: array<f32>;
@compute @workgroup_size(1) fn main() { x[0] += f32(arrayLength(&x)); }`)
	k, compileErr := dev.Compile(t.Context(), template, prewgsl.Variant{})
	x, floatErr := kernels.New(dev, kernels.F32, 3, 64)
	halves, halfErr := kernels.New(dev, kernels.F16, 64)
	blocks, blockErr := kernels.New(dev, kernels.Q8_0, 64)
	if err := errors.Join(parseErr, compileErr, floatErr, halfErr, blockErr); err != nil {
		t.Fatal(err)
	}

	b := dev.Batch()
	b.Dispatch(k, jit.Groups(1), jit.Args{"x": x})
	kernels.Add(b, x.Temporary(), x, x) // The launches after it still need its result.
	b.Dispatch(k, jit.Groups(1), jit.Args{"x": x.Slice(0, 0, 1)})
	b.Dispatch(k, jit.Groups(1), jit.Args{"x": x.Slice(0, 1, 3)})
	submitErr := b.Submit()
	got, err := jit.Read[float32](t.Context(), x.Buffer())
	want := make([]float32, 192)
	if want[0], want[64] = 2*192+64, 128; submitErr != nil || err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v, %v", got, submitErr, err)
	}

	for want, tensor := range map[string]any{
		"strides": x.Permute(1, 0), "starts at byte 4": x.Reshape(-1).Slice(0, 1, 5), "reads it as array<f32>": halves,
		"only the built-in": blocks, "no axis": x.Slice(5, 0, 1), "no buffer": (*kernels.Tensor)(nil),
		"is a Var": x.Prefix(0, jit.NewVar[uint32](1)),
	} {
		b.Dispatch(k, jit.Groups(1), jit.Args{"x": tensor})
		if err := b.Submit(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
