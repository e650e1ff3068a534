package jit

import (
	"testing"

	"github.com/prewgsl/prewgsl/prewgsl"
)

// fixture is a device whose helpers fail the test on any error.
type fixture struct {
	*Device
	t testing.TB
}

// newFixture has a cache folder of its own, unless opts names one.
func newFixture(t testing.TB, opts Options) fixture {
	t.Helper()
	if opts.CacheDir == "" {
		opts.CacheDir = t.TempDir()
	}
	d, err := Open(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() }) // some tests have closed it
	return fixture{d, t}
}

func (f fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) parse(text string) *prewgsl.Template {
	f.t.Helper()
	t, err := prewgsl.Parse("test.wgsl", text)
	f.check(err)
	return t
}

func (f fixture) variant(t *prewgsl.Template, spec string, defines ...string) prewgsl.Variant {
	f.t.Helper()
	v, err := t.Variant(spec, defines...)
	f.check(err)
	return v
}

func (f fixture) kernel(text string) *Kernel {
	f.t.Helper()
	k, err := f.Compile(f.t.Context(), f.parse(text), prewgsl.Variant{})
	f.check(err)
	return k
}

func (f fixture) buffer(size int64) *Buffer {
	f.t.Helper()
	b, err := f.NewBuffer(size)
	f.check(err)
	return b
}

func (f fixture) expectWord(b *Buffer, want uint32) {
	f.t.Helper()
	var got [1]uint32
	f.check(ReadInto(f.t.Context(), b, got[:]))
	if got[0] != want {
		f.t.Fatalf("read %d, want %d", got[0], want)
	}
}

// counterShader adds amount to data[0].
const counterShader = `
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@group(0) @binding(1) var<uniform> amount: u32;
@compute @workgroup_size(1) fn main() { data[0] += amount; }`

func (f fixture) count(k *Kernel, data *Buffer, amount uint32) error {
	b := f.Batch()
	b.Dispatch(k, Groups(1), Args{"data": data, "amount": amount})
	return b.Submit()
}

// countInBatches adds a new amount in each dispatch, never waits, and returns the total.
func (f fixture) countInBatches(k *Kernel, data *Buffer, batches int) (total uint32, err error) {
	const length = 64
	b := f.Batch()
	for amount := uint32(1); amount <= uint32(length*batches) && err == nil; amount++ {
		b.Dispatch(k, Groups(1), Args{"data": data, "amount": amount})
		if total += amount; amount%length == 0 {
			err = b.Submit()
		}
	}
	return total, err
}
