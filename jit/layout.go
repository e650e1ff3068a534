package jit

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/prewgsl/prewgsl/jit/internal/pack"
)

// Layout moves slices of a Go type to and from buffers, laid out as one binding of a kernel has them.
// It is safe for concurrent use.
//
// T matches an element of the binding's array by the rules of [Args]. The array may be the end of a struct,
// whose other members are then left alone. For a binding with no such array, T matches all of it.
// A region always stands for the whole binding.
type Layout[T any] struct {
	device   *Device
	elements *pack.Elements
}

// LayoutOf returns the layout of T in a binding of k. It suits any binding of that type on the device.
func LayoutOf[T any](k *Kernel, binding string) (Layout[T], error) {
	if k == nil || k.pipeline == nil {
		return Layout[T]{}, errNoKernel
	}
	for _, s := range k.pipeline.slots {
		if s.Name != binding || s.layout == nil {
			continue
		}
		elements, err := s.layout.Elements(reflect.TypeFor[T]())
		if err != nil {
			return Layout[T]{}, fmt.Errorf("%s: %s: %w", k, binding, err)
		}
		return Layout[T]{k.device, elements}, nil
	}
	return Layout[T]{}, fmt.Errorf("%s uses no buffer named %s", k, binding)
}

var errNoLayout = errors.New("no layout: use the one that jit.LayoutOf returns")

// NewBuffer returns a buffer of zeros with room for count elements.
func (l Layout[T]) NewBuffer(count int) (*Buffer, error) {
	if l.elements == nil {
		return nil, errNoLayout
	}
	size, err := l.elements.BufferSize(count)
	if err != nil {
		return nil, err
	}
	return l.device.NewBuffer(size)
}

// Upload returns a new buffer that holds values.
func (l Layout[T]) Upload(values []T) (*Buffer, error) {
	b, err := l.NewBuffer(len(values))
	if err != nil {
		return nil, err
	}
	if err := l.Write(b, values); err != nil {
		_ = b.Release() // The write's error says more than this one could.
		return nil, err
	}
	return b, nil
}

// first returns the bytes of the first count elements of a region.
func (l Layout[T]) first(region Region, count int) (Range, error) {
	if l.elements == nil {
		return Range{}, errNoLayout
	}
	offset, size, err := l.elements.Extent(count)
	if err != nil {
		return Range{}, err
	}
	r, err := leading(region, int(offset+size))
	return r.buffer.Range(r.offset+offset, size), err
}

// Write replaces the first elements of a region, as the function [Write] does.
func (l Layout[T]) Write(to Region, values []T) error {
	r, err := l.first(to, len(values))
	if err != nil {
		return err
	}
	first := unsafe.Pointer(unsafe.SliceData(values))
	if unit, fill := l.elements.Filler(first); fill != nil && r.offset%4 == 0 && len(values) > 0 {
		return WriteFunc(r, unit, fill)
	}
	r.noteContents(reflect.Invalid)
	return l.elements.Pack(first, len(values), func(at int64, data []byte) error {
		return r.buffer.Range(r.offset+at, int64(len(data))).write(data)
	})
}

// Read returns all the elements of a region, as the function [Read] does.
func (l Layout[T]) Read(ctx context.Context, from Region) ([]T, error) {
	if _, err := l.first(from, 0); err != nil {
		return nil, err
	}
	count, err := l.elements.Count(from.Whole().size)
	if err != nil {
		return nil, err
	}
	values := make([]T, count)
	if err := l.ReadInto(ctx, from, values); err != nil {
		return nil, err
	}
	return values, nil
}

// ReadInto fills values with the first elements of a region.
func (l Layout[T]) ReadInto(ctx context.Context, from Region, values []T) error {
	r, err := l.first(from, len(values))
	if err != nil {
		return err
	}
	return l.elements.Unpack(unsafe.Pointer(unsafe.SliceData(values)), len(values), func(at int64, data []byte) error {
		return r.buffer.Range(r.offset+at, int64(len(data))).read(ctx, data)
	})
}
