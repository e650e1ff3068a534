package kernels

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/prewgsl/prewgsl/jit"
)

// Element is a Go type that tensors are written from and read into, in row-major order:
//
//   - float32 for any float or quantized tensor, converted;
//   - uint16 for the bits of f16 and bf16;
//   - int16, int32, int64 and uint32 for their own types;
//   - byte for the little-endian bytes of any tensor, with a quantized one in ggml's block layout.
type Element interface {
	~float32 | ~uint16 | ~int16 | ~int32 | ~int64 | ~uint32 | ~byte
}

// Upload returns a new dense tensor that holds values.
func Upload[T Element](d *jit.Device, typ Type, values []T, shape ...int) (Tensor, error) {
	t, err := New(d, typ, shape...)
	if err != nil {
		return Tensor{}, err
	}
	if err := Write(t, values); err != nil {
		_ = t.Release() // the write's error says more
		return Tensor{}, err
	}
	return t, nil
}

// Write replaces the elements of t, after work already submitted.
func Write[T Element](t Tensor, values []T) error {
	hostType, length, err := hostForm[T](t)
	if err != nil {
		return err
	}
	if len(values) != length {
		return fmt.Errorf("%s takes %d values of %T, not %d", t, length, T(0), len(values))
	}
	if t.typ.quantized() {
		return writeQuantized(t, values)
	}
	if hostType == t.typ && t.dense() {
		return jit.Write(t.buffer.Range(t.extent()), values)
	}
	staged, err := Upload(t.buffer.Device(), hostType, values, t.Shape()...)
	if err != nil {
		return err
	}
	defer staged.discard()
	return copyNow(t, staged)
}

// Read waits for submitted work and returns the elements of t.
func Read[T Element](ctx context.Context, t Tensor) ([]T, error) {
	hostType, _, err := hostForm[T](t)
	if err != nil {
		return nil, err
	}
	if hostType != t.typ || !t.dense() || t.typ.quantized() && t.offset%groupLength != 0 {
		staged, err := New(t.buffer.Device(), hostType, t.Shape()...)
		if err != nil {
			return nil, err
		}
		defer staged.discard()
		if err := copyNow(staged, t); err != nil {
			return nil, err
		}
		t = staged
	}
	values, err := jit.Read[T](ctx, t.buffer.Range(t.extent()))
	if err != nil || !t.typ.quantized() {
		return values, err
	}
	plain := make([]T, t.typ.Bytes(t.count()))
	eachBlockPart(t.typ, sliceAs[byte](plain), sliceAs[byte](values), func(plain, grouped []byte) { copy(plain, grouped) })
	return plain, nil
}

// writeQuantized takes floats, or bytes in ggml's layout.
func writeQuantized[T Element](t Tensor, values []T) (err error) {
	plain := sliceAs[byte](values)
	if reflect.TypeFor[T]().Kind() == reflect.Float32 {
		if plain, err = Quantize(t.typ, sliceAs[float32](values)); err != nil {
			return err
		}
	}
	offset, size := t.extent()
	ownsItsGroups := t.offset%groupLength == 0 && t.count()%groupLength == 0 || t.offset == 0 && t.count() == t.whole
	if !t.dense() || !ownsItsGroups {
		staged, err := Upload(t.buffer.Device(), t.typ, plain, t.Shape()...)
		if err != nil {
			return err
		}
		defer staged.discard()
		return copyNow(t, staged)
	}
	// Regrouping a part at a time spares a second copy of a large tensor.
	const partLength = groupLength << 14
	grouped := make([]byte, min(size, t.typ.bufferBytes(partLength)))
	for part := range slices.Chunk(plain, t.typ.Bytes(partLength)) {
		eachBlockPart(t.typ, part, grouped, func(plain, grouped []byte) { copy(grouped, plain) })
		length := min(size, int64(len(grouped)))
		if err := jit.Write(t.buffer.Range(offset, length), grouped[:length]); err != nil {
			return err
		}
		offset, size = offset+length, size-length
	}
	return nil
}

// sliceAs views the memory of a slice as elements that are no wider.
func sliceAs[To, From Element](values []From) []To {
	length := len(values) * int(unsafe.Sizeof(From(0))/unsafe.Sizeof(To(0)))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), length)
}

// hostForm returns the element type that a []T has for t, and the slice's length.
func hostForm[T Element](t Tensor) (Type, int, error) {
	if err := t.Err(); err != nil {
		return 0, 0, err
	}
	switch kind := reflect.TypeFor[T]().Kind(); {
	case kind == reflect.Uint8:
		return t.typ, t.typ.Bytes(t.count()), nil
	case kind == reflect.Float32 && (t.typ.float() || t.typ.quantized()):
		return F32, t.count(), nil
	case kind == reflect.Uint16 && (t.typ == F16 || t.typ == BF16),
		kind == reflect.Int16 && t.typ == I16,
		kind == reflect.Int32 && t.typ == I32,
		kind == reflect.Uint32 && t.typ == U32,
		kind == reflect.Int64 && t.typ == I64:
		return t.typ, t.count(), nil
	}
	return 0, 0, fmt.Errorf("the elements of %s are not values of %T", t, T(0))
}

func copyNow(dst, src Tensor) error {
	b := dst.buffer.Device().Batch()
	Copy(b, dst, src)
	return b.Submit()
}

// discard releases a temporary tensor. That fails only if the device closed, which freed it.
func (t Tensor) discard() { _ = t.Release() }
