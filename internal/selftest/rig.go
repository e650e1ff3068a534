package selftest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

// guardBytes lie on both sides of every tensor, and must not change.
const guardBytes = 4096

// poison is a NaN in every float type, so an element that was never written can't pass.
const poison = 0xff

// rig keeps a host copy of every buffer of a case. The reference computes on those copies, and
// verify compares every byte of every buffer with them.
type rig struct {
	ctx     context.Context
	dev     *jit.Device
	batch   *jit.Batch
	random  *rand.Rand
	mirrors map[*jit.Buffer][]byte
	inexact []inexact
	// afterwards holds further checks, to run once the batch is submitted.
	afterwards []func() error
}

// inexact is a result that is judged by value, not by bits.
type inexact struct {
	tensor kernels.Tensor
	want   []float64
	judge  judge
}

// judge compares the elements of a result with the reference's.
type judge func(got, want []float64) error

func newRig(ctx context.Context, dev *jit.Device, seed string) *rig {
	return &rig{
		ctx: ctx, dev: dev, batch: dev.Batch(),
		random:  rand.New(rand.NewPCG(xxh3.HashString(seed), 0)),
		mirrors: map[*jit.Buffer][]byte{},
	}
}

// holding returns a dense tensor of the given bytes, between guards.
func (r *rig) holding(typ kernels.Type, n ne, data []byte) kernels.Tensor {
	guard := bytes.Repeat([]byte{poison}, guardBytes)
	mirror := slices.Concat(guard, data, guard)
	buffer, err := jit.Upload(r.dev, mirror)
	if r.batch.Fail(err); err == nil {
		r.mirrors[buffer] = mirror
	}
	return kernels.View(buffer, guardBytes, typ, n.shape()...)
}

// output returns a poisoned tensor.
func (r *rig) output(typ kernels.Type, n ne) kernels.Tensor {
	return r.holding(typ, n, bytes.Repeat([]byte{poison}, typ.Bytes(n.count())))
}

// input returns a tensor of values drawn evenly from low to high.
func (r *rig) input(typ kernels.Type, n ne, low, high float64) kernels.Tensor {
	data, width := make([]byte, typ.Bytes(n.count())), typ.Bytes(1)
	for at := 0; at < len(data); at += width {
		encode(typ, data[at:], low+(high-low)*r.random.Float64())
	}
	return r.holding(typ, n, data)
}

// noise returns a tensor of random bits, NaNs among them.
func (r *rig) noise(typ kernels.Type, n ne) kernels.Tensor {
	data := make([]byte, typ.Bytes(n.count()))
	_, _ = rand.NewChaCha8([32]byte{byte(r.random.Uint32())}).Read(data) // never fails
	return r.holding(typ, n, data)
}

// literal returns a tensor of the given values along its fastest axis.
func (r *rig) literal(typ kernels.Type, values ...float64) kernels.Tensor {
	data := make([]byte, typ.Bytes(len(values)))
	for i, value := range values {
		encode(typ, data[typ.Bytes(i):], value)
	}
	return r.holding(typ, dims(len(values)), data)
}

// elements yields the host bytes of each element of t, in row-major order.
func (r *rig) elements(t kernels.Tensor) iter.Seq2[int, []byte] {
	return elementsOf(r.mirrors[t.Buffer()], t)
}

func elementsOf(memory []byte, t kernels.Tensor) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		if t.Err() != nil {
			return
		}
		shape, strides, width := t.Shape(), t.Strides(), t.Type().Bytes(1)
		index, at := make([]int, len(shape)), t.Offset()
		for i := range t.Len() {
			if !yield(i, memory[at*width:(at+1)*width]) {
				return
			}
			for axis, size := range slices.Backward(shape) {
				index[axis]++
				if at += strides[axis]; index[axis] < size {
					break
				}
				at, index[axis] = at-size*strides[axis], 0
			}
		}
	}
}

// values returns what t should hold at this point of the case.
func (r *rig) values(t kernels.Tensor) []float64 { return valuesOf(r.mirrors[t.Buffer()], t) }

func valuesOf(memory []byte, t kernels.Tensor) []float64 {
	values, typ := make([]float64, t.Len()), t.Type()
	for i, element := range elementsOf(memory, t) {
		values[i] = decode(typ, element)
	}
	return values
}

// broadcast returns the values of t, repeated along each axis to fill shape.
func (r *rig) broadcast(t kernels.Tensor, shape []int) []float64 {
	values, own := r.values(t), t.Shape()
	block := 1
	for back := range shape {
		size, want := 1, shape[len(shape)-1-back]
		if back < len(own) {
			size = own[len(own)-1-back]
		}
		if size != want && len(values) > 0 {
			var repeated []float64
			for part := range slices.Chunk(values, block*size) {
				for range want / size {
					repeated = append(repeated, part...)
				}
			}
			if values = repeated; want == 0 {
				return nil
			}
		}
		block *= want
	}
	return values
}

// expect says that t should hold want, each rounded to t's type. With no judge the bits must match.
func (r *rig) expect(t kernels.Tensor, want []float64, j judge) {
	if r.batch.Err() != nil {
		return
	}
	typ := t.Type()
	for i, element := range r.elements(t) {
		encode(typ, element, want[i])
	}
	r.inexact = slices.DeleteFunc(r.inexact, func(earlier inexact) bool { return earlier.tensor == t })
	if j != nil {
		r.inexact = append(r.inexact, inexact{t, want, j})
	}
}

// expectBits says that dst should hold the bytes that src holds now.
func (r *rig) expectBits(dst, src kernels.Tensor) {
	if r.batch.Err() != nil {
		return
	}
	data := make([]byte, 0, src.Type().Bytes(src.Len()))
	for _, element := range r.elements(src) {
		data = append(data, element...)
	}
	for i, element := range r.elements(dst) {
		copy(element, data[i*len(element):])
	}
}

// verify submits the batch and compares the device's memory with the reference's.
func (r *rig) verify() error {
	if err := r.batch.Submit(); err != nil {
		return err
	}
	for _, check := range r.afterwards {
		if err := check(); err != nil {
			return err
		}
	}
	for buffer, want := range r.mirrors {
		got, err := jit.Read[byte](r.ctx, buffer)
		if err != nil {
			return err
		}
		if err := r.judgeInexact(buffer, got, want); err != nil {
			return err
		}
		if !bytes.Equal(got, want) {
			return firstDifference(got, want)
		}
	}
	return nil
}

// judgeInexact accepts the bytes of each inexact result that passes, by copying them into want.
func (r *rig) judgeInexact(buffer *jit.Buffer, got, want []byte) error {
	for _, result := range r.inexact {
		if result.tensor.Buffer() != buffer {
			continue
		}
		if err := result.judge(valuesOf(got, result.tensor), result.want); err != nil {
			return err
		}
		for _, element := range elementsOf(want, result.tensor) {
			copy(element, got[cap(want)-cap(element):])
		}
	}
	return nil
}

func firstDifference(got, want []byte) error {
	at := 0
	for got[at] == want[at] {
		at++
	}
	at &^= 3
	end := min(at+4, len(got))
	where := fmt.Sprintf("byte %d of a buffer's data", at-guardBytes)
	if at < guardBytes || at >= len(want)-guardBytes {
		where = fmt.Sprintf("a guard, at byte %d from a buffer's data,", at-guardBytes)
	}
	return fmt.Errorf("%s has % x, want % x", where, got[at:end], want[at:end])
}

func (r *rig) release() error {
	var errs []error
	for buffer := range r.mirrors {
		errs = append(errs, buffer.Release())
	}
	return errors.Join(errs...)
}

// near judges each element by its distance from the reference rounded to typ, which may be a
// share of its size plus a fixed amount. NaNs and infinities must match.
func near(typ kernels.Type, relative, absolute float64) judge {
	return func(got, want []float64) error {
		for i, exact := range want {
			expected := rounded(typ, exact)
			switch {
			case got[i] == expected, math.IsNaN(got[i]) && math.IsNaN(expected):
			case !math.IsInf(expected, 0) && math.Abs(got[i]-expected) <= relative*math.Abs(expected)+absolute:
			default:
				return fmt.Errorf("element %d is %v, want %v", i, got[i], expected)
			}
		}
		return nil
	}
}
