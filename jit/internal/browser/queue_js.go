package browser

import (
	"context"
	"encoding/binary"
	"slices"
	"syscall/js"
	"time"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

const (
	commandsPerSubmission = 256

	// The backlog counts the memory that queued work holds, roughly.
	maxBacklog     = 16 << 20
	callCost       = 64 << 10
	commandCost    = 2 << 10
	timestampBytes = 8
)

// enqueue runs calls, and bounds the backlog of a caller that never waits.
func (d *device) enqueue(cost int, calls func()) error {
	var previous *future
	err := d.do(func() {
		calls()
		if d.backlog += callCost + cost; d.backlog > maxBacklog {
			d.newEncoder().submit() // Dawn frees memory only after a later submission
			previous, d.fence, d.backlog = d.fence, watch(d.queue.Call("onSubmittedWorkDone")), 0
		}
	})
	if previous != nil {
		<-previous.done
	}
	return err
}

// Submit implements [driver.Device].
func (d *device) Submit(commands []driver.Command) error {
	for part := range slices.Chunk(commands, commandsPerSubmission) {
		err := d.enqueue(len(part)*commandCost, func() {
			e := d.newEncoder()
			for i := range part {
				e.encode(&part[i])
			}
			e.submit()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// encoder remembers what its pass has set, so that no dispatch sets it again.
type encoder struct {
	*device
	commands js.Value
	pass     pass
}

type pass struct {
	js.Value
	pipeline driver.Handle
	groups   [driver.MaxGroups]boundGroup
}

type boundGroup struct {
	group  driver.Handle
	offset uint32
}

func (d *device) newEncoder() *encoder {
	return &encoder{device: d, commands: d.gpu.Call("createCommandEncoder")}
}

func (e *encoder) beginPass(descriptor object) {
	e.pass = pass{Value: e.commands.Call("beginComputePass", descriptor)}
}

func (e *encoder) endPass() {
	if !e.pass.IsUndefined() {
		e.pass.Call("end")
		e.pass = pass{}
	}
}

func (e *encoder) submit() {
	e.endPass()
	e.queue.Call("submit", []any{e.commands.Call("finish")})
}

func (e *encoder) encode(c *driver.Command) {
	if c.Pipeline == 0 {
		e.endPass()
		e.commands.Call("copyBufferToBuffer", e.objects[c.From].Value, c.FromOffset, e.objects[c.To].Value, c.ToOffset, c.Size)
		return
	}
	if e.pass.IsUndefined() {
		e.beginPass(nil)
	}
	if e.pass.pipeline != c.Pipeline {
		e.pass.pipeline = c.Pipeline
		e.pass.Call("setPipeline", e.objects[c.Pipeline].Value)
	}
	for g := 0; g < len(c.Groups) && c.Groups[g] != 0; g++ {
		e.bind(g, c)
	}
	if c.From != 0 {
		e.pass.Call("dispatchWorkgroupsIndirect", e.objects[c.From].Value, c.FromOffset)
		return
	}
	e.pass.Call("dispatchWorkgroups", c.Grid[0], c.Grid[1], c.Grid[2])
}

func (e *encoder) bind(g int, c *driver.Command) {
	wanted, dynamic := boundGroup{group: c.Groups[g]}, int32(g) == c.DynamicGroup
	if dynamic {
		wanted.offset = c.DynamicOffset
	}
	switch {
	case e.pass.groups[g] == wanted:
	case dynamic:
		e.offsets.SetIndex(0, wanted.offset)
		e.pass.Call("setBindGroup", g, e.objects[wanted.group].Value, e.offsets)
	default:
		e.pass.Call("setBindGroup", g, e.objects[wanted.group].Value)
	}
	e.pass.groups[g] = wanted
}

// Wait implements [driver.Device].
func (d *device) Wait(ctx context.Context) error {
	return d.await(ctx, func() js.Value { return d.queue.Call("onSubmittedWorkDone") })
}

// await waits for the promise that start returns, and reports the errors since the last await.
func (d *device) await(ctx context.Context, start func() js.Value) error {
	var promise *future
	var late verdict
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := d.do(func() {
		promise, late = watch(start()), d.popScopes()
		d.pushScopes()
	}); err != nil {
		return err
	}
	_, failure := promise.wait(ctx)
	// A cancelled wait must not swallow them, and they don't wait for the GPU.
	if err := d.judge(context.WithoutCancel(ctx), late); err != nil {
		return err
	}
	return failure
}

// Profile implements [driver.Device].
func (d *device) Profile(ctx context.Context, commands []driver.Command) ([]time.Duration, error) {
	if !d.info.Timestamps {
		return nil, driver.ErrNoTimestamps
	}
	times := make([]time.Duration, 0, len(commands))
	for part := range slices.Chunk(commands, commandsPerSubmission) {
		raw, err := d.timestamps(ctx, part)
		if err != nil {
			return nil, err
		}
		for pair := range slices.Chunk(raw, 2*timestampBytes) {
			start, end := binary.LittleEndian.Uint64(pair), binary.LittleEndian.Uint64(pair[timestampBytes:])
			times = append(times, max(time.Duration(end-start), 0))
		}
	}
	return times, nil
}

// timestamps runs the commands, and returns the nanoseconds at which each started and ended.
func (d *device) timestamps(ctx context.Context, commands []driver.Command) ([]byte, error) {
	count := 2 * len(commands)
	var queries js.Value
	var resolved driver.Handle
	if err := d.do(func() {
		queries = d.gpu.Call("createQuerySet", object{"type": "timestamp", "count": count})
		buffer := d.createBuffer(int64(count*timestampBytes), queryResolve|copySource)
		resolved = d.add(resource{Value: buffer, size: count * timestampBytes})
		e := d.newEncoder()
		for i := range commands {
			e.encodeTimed(&commands[i], queries, 2*i)
		}
		e.commands.Call("resolveQuerySet", queries, 0, count, buffer, 0)
		e.submit()
	}); err != nil {
		return nil, err
	}
	defer queries.Call("destroy")
	defer d.Release(resolved)
	raw := make([]byte, count*timestampBytes)
	return raw, d.Read(ctx, resolved, 0, raw)
}

// encodeTimed puts a copy between two empty passes, since only a pass can write timestamps.
func (e *encoder) encodeTimed(c *driver.Command, queries js.Value, index int) {
	const start, end = "beginningOfPassWriteIndex", "endOfPassWriteIndex"
	if c.Pipeline != 0 {
		e.beginPass(object{"timestampWrites": object{"querySet": queries, start: index, end: index + 1}})
		e.encode(c)
	} else {
		e.beginPass(object{"timestampWrites": object{"querySet": queries, start: index}})
		e.encode(c)
		e.beginPass(object{"timestampWrites": object{"querySet": queries, end: index + 1}})
	}
	e.endPass()
}
