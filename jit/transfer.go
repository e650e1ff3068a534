package jit

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"unsafe"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/fault"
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
		_ = b.Release() // The write's error says more than this one could.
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
	r.noteContents(reflect.TypeFor[T]().Kind())
	return r.write(data)
}

// WriteFunc is [Write] of a whole region, for bytes that would otherwise be converted into a slice
// first. fill makes them where the driver wants them, a part at a time and on several cores at once.
// It must set every byte of part, which starts offset bytes into the region, and must not use the device.
//
// The region and each part are whole units. A unit is a multiple of 4 bytes, and at most 64 KiB.
func WriteFunc(to Region, unit int, fill func(part []byte, offset int)) error {
	if _, err := leading(to, 0); err != nil {
		return err
	}
	r := to.Whole()
	r.lead, r.trail = 0, 0
	switch {
	case fill == nil || unit < 4 || unit%4 != 0 || unit > driver.MaxUnit:
		return fmt.Errorf("WriteFunc needs a function, and a unit that is a multiple of 4 up to %d, not %d", driver.MaxUnit, unit)
	case r.offset%4 != 0 || r.size%int64(unit) != 0:
		return fmt.Errorf("%d bytes at offset %d are not whole units of %d at a multiple of 4", r.size, r.offset, unit)
	}
	r.noteContents(reflect.Uint8)
	return r.replace(func(d *Device, m *memory) error {
		return d.driver.WriteFrom(m.handle, r.offset, driver.Source{Size: int(r.size), Unit: unit, Fill: fill})
	})
}

// Read waits for submitted work and returns the contents of a region.
// If a [Fault] has spoiled any of it, that error is returned instead.
func Read[T Element](ctx context.Context, from Region) ([]T, error) {
	_, count, err := wholeOf[T](from)
	if err != nil {
		return nil, err
	}
	values := make([]T, count)
	if err := ReadInto(ctx, from, values); err != nil {
		return nil, err
	}
	return values, nil
}

// ReadFunc is Read without the copy: unless there is an error, it calls use with the values where
// the driver has them. use must not keep or change them, and must not use the device.
func ReadFunc[T Element](ctx context.Context, from Region, use func(values []T)) error {
	r, count, err := wholeOf[T](from)
	if err != nil || use == nil {
		return cmp.Or(err, errors.New("ReadFunc needs a function"))
	}
	return r.view(ctx, func(data []byte) { use(unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), count)) })
}

// wholeOf returns all of a region, and the number of its elements.
func wholeOf[T Element](region Region) (r Range, count int64, err error) {
	if _, err := leading(region, 0); err != nil {
		return r, 0, err
	}
	r, width := region.Whole(), int64(unsafe.Sizeof(T(0)))
	if r.lead, r.trail = 0, 0; r.size%width != 0 {
		return r, 0, fmt.Errorf("%d bytes are not a whole number of %T", r.size, T(0))
	}
	return r, r.size / width, nil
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
	r.size, r.lead, r.trail = int64(size), 0, 0
	return r, nil
}

func (r Range) read(ctx context.Context, data []byte) error {
	words := driver.Transfer{Buffer: r.buffer.memory.handle, Offset: r.offset &^ 3, Data: data}
	ragged := len(data) > 0 && (r.offset|r.size)&3 != 0
	if ragged {
		words.Data = make([]byte, roundUp(r.offset+r.size, 4)-words.Offset)
	}
	return r.buffer.device.fetch(ctx, r.buffer, words, func(log *fault.Log) error {
		if ragged {
			copy(data, words.Data[r.offset-words.Offset:])
		}
		return log.Report(r.span())
	})
}

// view calls use with the bytes of the range, in the driver's memory if it can lend that.
func (r Range) view(ctx context.Context, use func(data []byte)) error {
	d, loan := r.buffer.device, driver.Loan{}
	defer loan.End()
	fetch := func(flags driver.Transfer) error {
		return loan.Take(ctx, d.driver, r.buffer.memory.handle, r.offset, int(r.size), flags)
	}
	return d.fetchWith(ctx, r.buffer, fetch, func(log *fault.Log) error {
		if err := log.Report(r.span()); err != nil {
			return err
		}
		d.mu.Unlock() // Other goroutines go on meanwhile.
		defer d.mu.Lock()
		use(loan.Data)
		return nil
	})
}

// fetch waits for submitted work and makes a transfer from a buffer, unless its data is empty.
// It then calls report, with d.mu held and the faults of that work known.
func (d *Device) fetch(ctx context.Context, from *Buffer, data driver.Transfer, report func(*fault.Log) error) error {
	return d.fetchWith(ctx, from, func(flags driver.Transfer) error { return driver.Fetch(ctx, d.driver, data, flags) }, report)
}

// fetchWith is fetch with a transfer of the caller's, which must fill the flags too.
func (d *Device) fetchWith(ctx context.Context, from *Buffer, transfer func(flags driver.Transfer) error, report func(*fault.Log) error) error {
	if err := d.enter(); err != nil {
		return err
	}
	defer d.leave()
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := d.lockUnless(ctx); err != nil {
		return err
	}
	if from != nil && from.memory.released {
		d.mu.Unlock()
		return from.errReleased()
	}
	// The wait must not block other goroutines, so the memory is held instead of the lock.
	var source, history *memory
	if from != nil {
		source = from.memory
		source.holders++
		runtime.KeepAlive(from) // Its cleanup counts as a release.
	}
	var flags driver.Transfer
	window := d.faults.log.Window()
	if window.Size > 0 {
		history = d.faults.history
		history.holders++
		flags = driver.Transfer{Buffer: history.handle, Offset: window.Offset, Data: make([]byte, window.Size)}
	}
	d.mu.Unlock()

	err := transfer(flags)
	if lockErr := d.lockUnless(ctx); lockErr != nil {
		d.collect(func() { d.dropAll(source, history) })
		return cmp.Or(err, lockErr)
	}
	defer d.mu.Unlock()
	d.dropAll(source, history)
	if err != nil {
		return err
	}
	d.faults.log.Settle(window, flags.Data)
	return report(&d.faults.log)
}

func (r Range) write(data []byte) error {
	head, words, tail := driver.CutAtWords(r.offset, data)
	wordsAt := r.offset + int64(len(head))
	tailAt := wordsAt + int64(len(words))

	edges := Batch{device: r.buffer.device}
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

	return r.replace(func(d *Device, m *memory) error {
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

// replace calls write, which gives the range new contents, with d.mu held.
func (r Range) replace(write func(d *Device, m *memory) error) error {
	d, m := r.buffer.device, r.buffer.memory
	defer runtime.KeepAlive(r.buffer) // Its cleanup counts as a release.
	return d.locked(func() error {
		if m.released {
			return errBufferReleased
		}
		if err := write(d, m); err != nil {
			return err
		}
		r.noteReplaced()
		return nil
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
	var bits, mask [4]byte
	for i, value := range data {
		bits[int(offset&3)+i], mask[int(offset&3)+i] = value, 0xff
	}
	around := to.Range(offset, int64(len(data))).Aligned()
	b.Dispatch(b.ownKernel(patchTemplate), Threads(1), Args{"words": around, "params": struct{ Word, Bits, Mask uint32 }{
		Word: uint32((offset - around.offset) / 4),
		Bits: binary.LittleEndian.Uint32(bits[:]),
		Mask: binary.LittleEndian.Uint32(mask[:]),
	}})
}
