package browser

import (
	"context"
	"math/bits"
	"slices"
	"syscall/js"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

const (
	writeChunk   = 2 << 20
	readChunk    = 16 << 20
	minStageSize = 4 << 10
)

// stage is a mappable buffer. The device keeps one between reads.
type stage struct {
	js.Value
	size int
}

func (s stage) destroy() {
	if s.size > 0 {
		s.Call("destroy")
	}
}

// Write implements [driver.Device].
func (d *device) Write(buffer driver.Handle, offset int64, data []byte) error {
	for chunk := range slices.Chunk(data, writeChunk) {
		err := d.enqueue(len(chunk), func() {
			js.CopyBytesToJS(d.scratch, chunk)
			d.queue.Call("writeBuffer", d.objects[buffer].Value, offset, d.scratch, 0, len(chunk))
		})
		if err != nil {
			return err
		}
		offset += int64(len(chunk))
	}
	return nil
}

// WriteFrom implements [driver.Device].
func (d *device) WriteFrom(buffer driver.Handle, offset int64, from driver.Source) error {
	return from.WriteVia(d, buffer, offset, writeChunk)
}

// Read implements [driver.Device].
func (d *device) Read(ctx context.Context, buffer driver.Handle, offset int64, data []byte, more ...driver.Transfer) error {
	all := append(driver.Transfers{{Buffer: buffer, Offset: offset, Data: data}}, more...)
	total := all.Size()
	var st stage
	if err := d.do(func() { st = d.takeStage(min(total, readChunk)) }); err != nil {
		return err
	}
	for at := 0; at < total; at += readChunk {
		if err := d.download(ctx, st, all, at, min(readChunk, total-at)); err != nil {
			st.destroy() // Its map may still be pending, so it can't be used again.
			return err
		}
	}
	return d.do(func() {
		d.readback.destroy()
		d.readback = st
	})
}

func (d *device) takeStage(size int) stage {
	st := d.readback
	d.readback = stage{}
	if st.size >= size {
		return st
	}
	st.destroy()
	size = max(1<<bits.Len(uint(size-1)), minStageSize)
	return stage{d.createBuffer(int64(size), mapRead|copyTarget), size}
}

func (d *device) download(ctx context.Context, st stage, all driver.Transfers, start, size int) error {
	if err := d.await(ctx, func() js.Value {
		e := d.newEncoder()
		for place, part := range all.Chunk(start, size) {
			e.commands.Call("copyBufferToBuffer", d.objects[part.Buffer].Value, part.Offset, st.Value, place, len(part.Data))
		}
		e.submit()
		return st.Call("mapAsync", mapRead, 0, size)
	}); err != nil {
		return err
	}
	return d.do(func() {
		mapped := st.Call("getMappedRange", 0, size)
		for place, part := range all.Chunk(start, size) {
			js.CopyBytesToGo(part.Data, js.Global().Get("Uint8Array").New(mapped, place, len(part.Data)))
		}
		st.Call("unmap")
	})
}
