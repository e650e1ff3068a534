package jit

import (
	"context"
	_ "embed"
	"encoding/binary"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/prewgsl/prewgsl/prewgsl"
)

// Element is a type whose slices can be copied to and from a device as they lie in memory.
type Element interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~float32 | ~float64
}

func bytesOf[T Element](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}

// Upload returns a new buffer that holds values.
func Upload[T Element](d *Device, values []T) (*Buffer, error) {
	b, err := d.NewBuffer(int64(len(bytesOf(values))))
	if err != nil {
		return nil, err
	}
	if err := Write(b, values); err != nil {
		_ = b.Release() // the write's error says more
		return nil, err
	}
	return b, nil
}

// Write copies values to the start of a region, at any offset and of any length. It takes effect
// after work already submitted, and doesn't wait for it.
func Write[T Element](to Region, values []T) error {
	data := bytesOf(values)
	r, err := leading(to, len(data))
	if err != nil {
		return err
	}
	return r.write(data)
}

// Read waits for submitted work and returns the contents of a region.
// It reports any [Fault] that the work raised.
func Read[T Element](ctx context.Context, from Region) ([]T, error) {
	if _, err := leading(from, 0); err != nil {
		return nil, err
	}
	size, width := from.Whole().size, int64(unsafe.Sizeof(T(0)))
	if size%width != 0 {
		return nil, fmt.Errorf("%d bytes are not a whole number of %T", size, T(0))
	}
	values := make([]T, size/width)
	if err := ReadInto(ctx, from, values); err != nil {
		return nil, err
	}
	return values, nil
}

// ReadInto is Read without the allocation: it fills values from the start of the region.
func ReadInto[T Element](ctx context.Context, from Region, values []T) error {
	data := bytesOf(values)
	r, err := leading(from, len(data))
	if err != nil {
		return err
	}
	return r.read(ctx, data)
}

// leading returns the first size bytes of a region.
func leading(region Region, size int) (Range, error) {
	if region == nil {
		return Range{}, errNoBuffer
	}
	r := region.Whole()
	if err := r.check(r.buffer.Device()); err != nil {
		return Range{}, err
	}
	if int64(size) > r.size {
		return Range{}, fmt.Errorf("%d bytes don't fit in a range of %d", size, r.size)
	}
	r.size = int64(size)
	return r, nil
}

// cutAtWords splits data that lies at offset into whole words and the bytes on either side.
func cutAtWords(offset int64, data []byte) (head, words, tail []byte) {
	start := min(int(-offset&3), len(data))
	end := start + (len(data)-start)&^3
	return data[:start], data[start:end], data[end:]
}

func (r Range) read(ctx context.Context, data []byte) error {
	d, m := r.buffer.device, r.buffer.memory
	if err := d.enter(); err != nil {
		return err
	}
	defer d.leave()
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := d.hold(ctx, r.buffer); err != nil {
		return err
	}
	defer d.letGo(ctx, m)

	if len(data) > 0 {
		words := data
		start := r.offset &^ 3
		ragged := (r.offset|r.size)&3 != 0
		if ragged {
			words = make([]byte, roundUp(r.offset+r.size, 4)-start)
		}
		if err := d.driver.Read(ctx, m.handle, start, words); err != nil {
			return err
		}
		if ragged {
			copy(data, words[r.offset-start:])
		}
	}
	return d.takeFaults(ctx)
}

// hold keeps b's memory alive through a wait that must not block other goroutines.
func (d *Device) hold(ctx context.Context, b *Buffer) error {
	if err := d.lockUnless(ctx); err != nil {
		return err
	}
	defer d.mu.Unlock()
	if b.memory.released {
		return errBufferReleased
	}
	b.memory.holders++
	runtime.KeepAlive(b) // its cleanup counts as a release
	return nil
}

func (d *Device) letGo(ctx context.Context, m *memory) {
	if d.lockUnless(ctx) != nil {
		d.collect(func() { d.drop(m) })
		return
	}
	defer d.mu.Unlock()
	d.drop(m)
}

func (r Range) write(data []byte) error {
	d, m := r.buffer.device, r.buffer.memory
	head, words, tail := cutAtWords(r.offset, data)
	wordsAt := r.offset + int64(len(head))
	tailAt := wordsAt + int64(len(words))

	edges := Batch{device: d}
	edges.patch(r.buffer, r.offset, head)
	var padded []byte
	if len(tail) > 0 && r.offset+r.size == r.buffer.size {
		// Only padding follows, so no neighbour needs keeping.
		padded = append(make([]byte, 0, 4), tail...)[:4]
	} else {
		edges.patch(r.buffer, tailAt, tail)
	}
	if edges.err != nil {
		return edges.err
	}

	defer runtime.KeepAlive(r.buffer) // its cleanup counts as a release
	return d.locked(func() error {
		if m.released {
			return errBufferReleased
		}
		if len(words) > 0 {
			if err := d.driver.Write(m.handle, wordsAt, words); err != nil {
				return err
			}
		}
		if padded != nil {
			if err := d.driver.Write(m.handle, tailAt, padded); err != nil {
				return err
			}
		}
		return d.submit(&edges.recording)
	})
}

//go:embed patch.wgsl
var patchText string

var patchTemplate = sync.OnceValues(func() (*prewgsl.Template, error) {
	return prewgsl.Parse("patch.wgsl", patchText)
})

// patch writes part of one word with a kernel. Reading the word back would wait for the GPU.
func (b *Batch) patch(to *Buffer, offset int64, data []byte) {
	if len(data) == 0 {
		return
	}
	t, err := patchTemplate()
	if err != nil {
		b.Fail(err)
		return
	}
	k, err := b.device.Compile(context.Background(), t, prewgsl.Variant{})
	b.Fail(err)

	var bits, mask [4]byte
	for i, value := range data {
		bits[int(offset&3)+i], mask[int(offset&3)+i] = value, 0xff
	}
	around := to.Range(offset, int64(len(data))).Aligned()
	b.Dispatch(k, Threads(1), Args{"words": around, "params": struct{ Word, Bits, Mask uint32 }{
		Word: uint32((offset - around.offset) / 4),
		Bits: binary.LittleEndian.Uint32(bits[:]),
		Mask: binary.LittleEndian.Uint32(mask[:]),
	}})
}
