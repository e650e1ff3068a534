// Package jittest has the fixture for tests of package jit, and the tests that need only its public API.
package jittest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// Fixture is a device whose helpers fail the test on any error.
type Fixture struct {
	*jit.Device
	T testing.TB
}

// New opens a device with a cache folder of its own, unless opts names one.
func New(t testing.TB, opts jit.Options) Fixture {
	t.Helper()
	if opts.CacheDir == "" {
		opts.CacheDir = t.TempDir()
	}
	d, err := jit.Open(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() }) // some tests have closed it
	return Fixture{d, t}
}

// Check fails the test if there is an error.
func (f Fixture) Check(err error) {
	f.T.Helper()
	if err != nil {
		f.T.Fatal(err)
	}
}

// Parse returns a template named test.wgsl.
func (f Fixture) Parse(text string) *prewgsl.Template {
	f.T.Helper()
	t, err := prewgsl.Parse("test.wgsl", text)
	f.Check(err)
	return t
}

// Variant returns a variant of t.
func (f Fixture) Variant(t *prewgsl.Template, spec string, defines ...string) prewgsl.Variant {
	f.T.Helper()
	v, err := t.Variant(spec, defines...)
	f.Check(err)
	return v
}

// Kernel compiles the default variant of a template.
func (f Fixture) Kernel(text string) *jit.Kernel {
	f.T.Helper()
	k, err := f.Compile(f.T.Context(), f.Parse(text), prewgsl.Variant{})
	f.Check(err)
	return k
}

// Buffer returns a buffer of zeros.
func (f Fixture) Buffer(size int64) *jit.Buffer {
	f.T.Helper()
	b, err := f.NewBuffer(size)
	f.Check(err)
	return b
}

// ExpectWord wants the first word of b to have this value.
func (f Fixture) ExpectWord(b *jit.Buffer, want uint32) {
	f.T.Helper()
	var got [1]uint32
	f.Check(jit.ReadInto(f.T.Context(), b, got[:]))
	if got[0] != want {
		f.T.Fatalf("read %d, want %d", got[0], want)
	}
}

// CounterShader adds amount to data[0].
const CounterShader = `
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@group(0) @binding(1) var<uniform> amount: u32;
@compute @workgroup_size(1) fn main() { data[0] += amount; }`

// Count submits one launch of CounterShader.
func (f Fixture) Count(k *jit.Kernel, data *jit.Buffer, amount uint32) error {
	b := f.Batch()
	b.Dispatch(k, jit.Groups(1), jit.Args{"data": data, "amount": amount})
	return b.Submit()
}

// CountInBatches adds a new amount in each dispatch, never waits, and returns the total.
func (f Fixture) CountInBatches(k *jit.Kernel, data *jit.Buffer, batches int) (total uint32, err error) {
	const length = 64
	b := f.Batch()
	for amount := uint32(1); amount <= uint32(length*batches) && err == nil; amount++ {
		b.Dispatch(k, jit.Groups(1), jit.Args{"data": data, "amount": amount})
		if total += amount; amount%length == 0 {
			err = b.Submit()
		}
	}
	return total, err
}

// ExpectValues wants a region to hold these values.
func ExpectValues[T jit.Element](f Fixture, from jit.Region, want ...T) {
	f.T.Helper()
	got, err := jit.Read[T](f.T.Context(), from)
	if f.Check(err); !slices.Equal(got, want) {
		f.T.Fatalf("read %v, want %v", got, want)
	}
}

// ExpectError wants an error that contains this text.
func ExpectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

// Record turns a batch into a program.
func (f Fixture) Record(b *jit.Batch) *jit.Program {
	f.T.Helper()
	p, err := b.Record()
	f.Check(err)
	return p
}

// ExpectErrors wants each to be target or, if that is nil, any error.
func ExpectErrors(t *testing.T, what string, target error, groups ...map[string]error) {
	t.Helper()
	for _, errs := range groups {
		for use, err := range errs {
			if err == nil || target != nil && !errors.Is(err, target) {
				t.Errorf("%s, %s: got %v, want an error (%v)", what, use, err, target)
			}
		}
	}
}

// RunOn runs a shader whose only buffer is o, and returns what o then holds.
func RunOn[T jit.Element](f Fixture, k *jit.Kernel, grid jit.Grid, o []T) []T {
	f.T.Helper()
	buffer, err := jit.Upload(f.Device, o)
	f.Check(err)
	b := f.Batch()
	b.Dispatch(k, grid, jit.Args{"o": buffer})
	f.Check(b.Submit())
	result, err := jit.Read[T](f.T.Context(), buffer)
	f.Check(err)
	return result
}

// Transfers returns the error of each way to read or write a range.
func Transfers(ctx context.Context, r jit.Range) map[string]error {
	_, readErr := jit.Read[byte](ctx, r)
	return map[string]error{"Read": readErr, "Write": jit.Write(r, []uint32{1}), "ragged Write": jit.Write(r, []byte{1})}
}
