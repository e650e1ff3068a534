// Package transfer makes tensors on a device, and moves their elements to and from the host.
package transfer

import (
	"context"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
	"github.com/prewgsl/prewgsl/kernels/internal/operation"
	"github.com/prewgsl/prewgsl/kernels/internal/rows"
)

// Element is a Go type that tensors are written from and read into.
type Element interface {
	~float32 | ~uint16 | ~int16 | ~int32 | ~int64 | ~uint32 | ~byte
}

// New returns a dense tensor of zeros in a buffer of its own.
func New(d *jit.Device, typ formats.Type, shape ...int) (layout.Tensor, error) {
	l, err := layout.Dense(typ, shape)
	if err != nil {
		return layout.Tensor{}, err
	}
	buffer, err := d.NewBuffer(typ.BufferBytes(l.Count()))
	if err != nil {
		return layout.Tensor{}, err
	}
	return layout.Tensor{Buffer: buffer, Layout: l, Whole: l.Count()}, nil
}

// Upload returns a new dense tensor that holds values.
func Upload[T Element](d *jit.Device, typ formats.Type, values []T, shape ...int) (layout.Tensor, error) {
	t, err := New(d, typ, shape...)
	if err != nil {
		return layout.Tensor{}, err
	}
	if err := Write(t, values); err != nil {
		discard(t)
		return layout.Tensor{}, err
	}
	return t, nil
}

// Write replaces the elements of t, after work already submitted.
func Write[T Element](t layout.Tensor, values []T) error {
	hostType, err := hostFormOf(t, values)
	if err != nil {
		return err
	}
	if t.Type.Quantized() {
		return writeQuantized(t, values)
	}
	if hostType == t.Type && t.Dense() {
		return jit.Write(t.Buffer.Range(t.Extent()), values)
	}
	staged, err := Upload(t.Buffer.Device(), hostType, values, t.Shape()...)
	if err != nil {
		return err
	}
	defer discard(staged)
	return copyNow(t, staged)
}

// Read waits for submitted work and returns the elements of t.
func Read[T Element](ctx context.Context, t layout.Tensor) ([]T, error) {
	_, length, err := hostForm[T](t)
	if err != nil {
		return nil, err
	}
	values := make([]T, length)
	if err := ReadInto(ctx, t, values); err != nil {
		return nil, err
	}
	return values, nil
}

// ReadInto is Read into a slice of the right length.
func ReadInto[T Element](ctx context.Context, t layout.Tensor, values []T) error {
	hostType, err := hostFormOf(t, values)
	if err != nil {
		return err
	}
	if hostType != t.Type || !t.Dense() || t.Type.Quantized() && t.Offset%t.Type.GroupLength() != 0 {
		staged, err := New(t.Buffer.Device(), hostType, t.Shape()...)
		if err != nil {
			return err
		}
		defer discard(staged)
		if err := copyNow(staged, t); err != nil {
			return err
		}
		t = staged
	}
	if !t.Type.Quantized() {
		return jit.ReadInto(ctx, t.Buffer.Range(t.Extent()), values)
	}
	groups, err := jit.Read[byte](ctx, t.Buffer.Range(t.Extent()))
	if err == nil {
		t.Type.FromDevice(sliceAs[byte](values), groups)
	}
	return err
}

// writeQuantized takes floats, or bytes in ggml's layout.
func writeQuantized[T Element](t layout.Tensor, values []T) (err error) {
	plain := sliceAs[byte](values)
	if reflect.TypeFor[T]().Kind() == reflect.Float32 {
		if plain, err = t.Type.Quantize(sliceAs[float32](values)); err != nil {
			return err
		}
	}
	groupLength := t.Type.GroupLength()
	ownsItsGroups := t.Offset%groupLength == 0 && t.Count()%groupLength == 0 || t.Offset == 0 && t.Count() == t.Whole
	if !t.Dense() || !ownsItsGroups {
		staged, err := Upload(t.Buffer.Device(), t.Type, plain, t.Shape()...)
		if err != nil {
			return err
		}
		defer discard(staged)
		return copyNow(t, staged)
	}
	// A group takes as many bytes on the device as in ggml's layout.
	return jit.WriteFunc(t.Buffer.Range(t.Extent()), t.Type.Bytes(groupLength), func(part []byte, at int) {
		t.Type.ToDevice(part, plain[at:min(at+len(part), len(plain))])
	})
}

// sliceAs views the memory of a slice as elements that are no wider.
func sliceAs[To, From Element](values []From) []To {
	length := len(values) * int(unsafe.Sizeof(From(0))/unsafe.Sizeof(To(0)))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), length)
}

// hostFormOf is hostForm for a slice whose length must be right.
func hostFormOf[T Element](t layout.Tensor, values []T) (formats.Type, error) {
	hostType, length, err := hostForm[T](t)
	if err == nil && len(values) != length {
		err = fmt.Errorf("%s takes %d values of %T, not %d", t, length, T(0), len(values))
	}
	return hostType, err
}

// hostForm returns the element type that a []T has for t, and the slice's length.
func hostForm[T Element](t layout.Tensor) (formats.Type, int, error) {
	if err := t.Err(); err != nil {
		return 0, 0, err
	}
	switch kind := reflect.TypeFor[T]().Kind(); {
	case kind == reflect.Uint8:
		return t.Type, t.Type.Bytes(t.Count()), nil
	case kind == reflect.Float32 && (t.Type.Float() || t.Type.Quantized()):
		return formats.F32, t.Count(), nil
	case kind == reflect.Uint16 && (t.Type == formats.F16 || t.Type == formats.BF16),
		kind == reflect.Int16 && t.Type == formats.I16,
		kind == reflect.Int32 && t.Type == formats.I32,
		kind == reflect.Uint32 && t.Type == formats.U32,
		kind == reflect.Int64 && t.Type == formats.I64:
		return t.Type, t.Count(), nil
	}
	return 0, 0, fmt.Errorf("the elements of %s are not values of %T", t, T(0))
}

func copyNow(dst, src layout.Tensor) error {
	b := dst.Buffer.Device().Batch()
	operation.Add(b, &rows.Copy{Call: rows.CopyKind.Of(dst, src)})
	return b.Submit()
}

// discard releases a temporary tensor. That fails only if the device closed, which freed it.
func discard(t layout.Tensor) { _ = t.Buffer.Release() }
