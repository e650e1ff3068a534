// Package drivertest is the conformance suite and the benchmarks that every driver runs.
package drivertest

import (
	"bytes"
	"encoding/binary"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// rig is a device whose methods fail the test on any error.
type rig struct {
	driver.Device
	tb testing.TB
}

func (r rig) check(err error) {
	r.tb.Helper()
	if err != nil {
		r.tb.Fatal(err)
	}
}

func (r rig) keep(handle driver.Handle, err error) driver.Handle {
	r.tb.Helper()
	r.check(err)
	r.tb.Cleanup(func() { r.Release(handle) })
	return handle
}

func (r rig) buffer(size int) driver.Handle {
	r.tb.Helper()
	return r.keep(r.NewBuffer(int64(size)))
}

func (r rig) writeWords(buffer driver.Handle, offset int64, words ...uint32) {
	r.tb.Helper()
	data, err := binary.Append(nil, binary.LittleEndian, words)
	r.check(err)
	r.check(r.Write(buffer, offset, data))
}

func (r rig) readWord(buffer driver.Handle, offset int64) uint32 {
	r.tb.Helper()
	var data [4]byte
	r.check(r.Read(r.tb.Context(), buffer, offset, data[:]))
	return binary.LittleEndian.Uint32(data[:])
}

func (r rig) expectWord(buffer driver.Handle, offset int64, want uint32) {
	r.tb.Helper()
	if got := r.readWord(buffer, offset); got != want {
		r.tb.Fatalf("the word at %d is %d, want %d", offset, got, want)
	}
}

func (r rig) submit(commands ...driver.Command) {
	r.tb.Helper()
	r.check(r.Submit(commands))
}

// Churn keeps the garbage collector busy, and reusing small objects' memory, until stop.
func Churn() (stop func()) {
	done := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		garbage := make([][]byte, 1000)
		for {
			select {
			case <-done:
				return
			case <-time.After(2 * time.Millisecond):
			}
			for i := range garbage {
				garbage[i] = bytes.Repeat([]byte{0xff}, 8+i%64)
			}
			runtime.GC()
		}
	})
	return func() {
		close(done)
		wg.Wait()
	}
}

// kernel is a shader with a storage buffer named data, and a dynamic uniform named amount.
func kernel(body string) driver.PipelineDesc {
	return driver.PipelineDesc{
		Source: `@group(0) @binding(0) var<storage, read_write> data: array<u32>;
@group(0) @binding(1) var<uniform> amount: u32;
@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
` + body + "\n}\n",
		Entry:  "main",
		Groups: [][]driver.Slot{{{Binding: 0, Kind: driver.ReadWrite}, {Binding: 1, Kind: driver.Uniform, Dynamic: true}}},
	}
}

const (
	add = "data[id.x] += amount;"
	// spin counts amount rounds that no compiler can shorten, and leaves the sequence in data[1].
	spin = `var x = data[1];
for (var i = 0u; i < amount; i++) { x = (x ^ (x >> 7u)) * 1664525u + 1013904223u; }
data[1] = x; data[0] += 1u;`
)

// job is a kernel bound to buffers of its own.
type job struct {
	driver.Command
	data, amounts driver.Handle
}

const slotSize = 256

// job has each amount in a slot of its own. Its command uses the first.
func (r rig) job(body string, amounts ...uint32) job {
	r.tb.Helper()
	j := job{data: r.buffer(64), amounts: r.buffer(slotSize * len(amounts))}
	for i, amount := range amounts {
		r.writeWords(j.amounts, int64(i*slotSize), amount)
	}
	j.Pipeline = r.keep(r.NewPipeline(r.tb.Context(), kernel(body)))
	j.Groups[0] = r.keep(r.NewBindGroup(j.Pipeline, 0, j.entries()))
	j.Grid = [3]uint32{1, 1, 1}
	return j
}

func (j job) entries() []driver.Entry {
	return []driver.Entry{{Binding: 0, Buffer: j.data, Size: 64}, {Binding: 1, Buffer: j.amounts, Size: 4}}
}

func (j job) withSlot(i int) driver.Command {
	j.DynamicOffset = uint32(i * slotSize)
	return j.Command
}
