package jit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/fault"
)

// Fault lets a kernel report an error without a wait. Bind it to a writable u32 or atomic<u32>,
// which starts as zero in every launch.
//
// If the kernel stores anything else there, Err belongs to the ranges that the launch wrote, and
// to whatever is computed or copied from them. Reading those returns Err until they are
// overwritten. Other reads are not affected. See also [TakeFaults] and [Device.Wait].
type Fault struct{ Err error }

// TakeFaults waits for submitted work and returns the error that reading the region would.
// The region then counts as sound, so it can be read and computed from as it is.
func TakeFaults(ctx context.Context, region Region) error {
	if _, err := leading(region, 0); err != nil {
		return err
	}
	return region.Whole().takeFaults(ctx)
}

func (r Range) takeFaults(ctx context.Context) error {
	return r.buffer.device.fetch(ctx, r.buffer, driver.Transfer{}, func(log *fault.Log) error {
		var spans []fault.Span
		r.eachSpan(func(s fault.Span) { spans = append(spans, s) })
		defer r.eachSpan(fault.Span.Clear)
		return log.Report(spans...)
	})
}

// noteReplaced ends the faults of a range that the host has written. It needs Device.mu.
func (r Range) noteReplaced() {
	if log := &r.buffer.device.faults.log; log.Waiting() || !r.buffer.memory.marks.Empty() {
		flow := log.NewFlow()
		flow.Replace(r.span())
		log.Add(flow, 1)
	}
}

// faults is the device's side of the flags. It is guarded by Device.mu.
//
// Every submit with flags zeroes them in live, runs, and copies them to history. A read fetches
// the history in the same transfer as its data, so flags cost it no trip to the GPU of their own.
type faults struct {
	log                  fault.Log
	live, zeros, history *memory
	liveSize             int64
	historySize          int64
}

// leastHistory is the size of the history in bytes. A submit waits for the GPU if it is full.
const leastHistory = 1 << 20

// addFlag gives the pipeline a flag that callers neither see nor bind. It is zero at the start of
// each launch, and any other value is a fault whose error explain gives.
func (p *pipeline) addFlag(group, index int, explain func(k *Kernel, value uint32) error) {
	flag := slot{Binding: &wgsl.Binding{Name: "a hidden flag", Group: group, Index: index, Space: "storage", Writable: true}, explain: explain}
	flag.desc = driver.Slot{Binding: uint32(index), Kind: driver.ReadWrite}
	p.insertSlot(flag)
}

func (p *pipeline) insertSlot(s slot) {
	at, _ := slices.BinarySearchFunc(p.slots, s, func(a, b slot) int { return cmp.Or(a.Group-b.Group, a.Index-b.Index) })
	p.slots, p.groupCount = slices.Insert(p.slots, at, s), max(p.groupCount, s.Group+1)
}

// bindFlag gives the launch the next flag of the recording. The error is nil for a hidden flag.
func (b *Batch) bindFlag(s *slot, err error) (bound, error) {
	if !s.Writable {
		return bound{}, errors.New("a Fault needs a read_write binding")
	}
	offset := int64(len(b.flags)) * b.device.faults.log.Stride
	b.flags = append(b.flags, b.note.label(err))
	return bound{offset: offset, size: 4, isFlag: true}, nil
}

// span returns the bytes of r that matter: those that it had before it was widened.
func (r Range) span() fault.Span {
	return fault.Span{Marks: &r.buffer.memory.marks, Start: r.offset + int64(r.lead), End: r.offset + r.size - int64(r.trail)}
}

// describe adds what the launches read and write to a flow.
func (r *recording) describe(flow *fault.Flow) *fault.Flow {
	flags, loans := r.flags, r.loans
	for i, l := range r.launches {
		// What an earlier borrower left in a scratch buffer is nothing to this one.
		for ; len(loans) > 0 && loans[0].firstLaunch <= i; loans = loans[1:] {
			flow.Replace(fault.Span{Marks: &loans[0].memory.marks, End: math.MaxInt64})
		}
		bounds := r.bounds[l.firstBound:]
		if l.kernel == nil {
			flow.Copy(bounds[1].span(), bounds[0].span())
			continue
		}
		slots, hasEffects := l.kernel.pipeline.slots, l.note != nil && len(l.note.Effects) > 0
		if isLast := i+1 == len(r.launches) || r.launches[i+1].note != l.note; hasEffects && isLast {
			describeEffects(flow, l.note.Effects)
		}
		for j := range slots {
			switch b := bounds[j]; {
			case b.isFlag:
				flow.Flag(flagOf(l.kernel, &slots[j], flags[0]))
				flags = flags[1:]
			case b.buffer == nil || hasEffects:
			case b.overwritten && slots[j].Writable:
				flow.Access(b.span(), fault.Overwrite)
			default:
				b.eachSpan(func(s fault.Span) { flow.Access(s, slots[j].use) })
			}
		}
		if l.isIndirect {
			flow.Access(bounds[len(slots)].span(), fault.Load)
		}
		flow.EndLaunch()
	}
	return flow
}

// describeEffects leaves the last step open, for the launch's flags.
func describeEffects(flow *fault.Flow, effects []Effect) {
	for i, effect := range effects {
		if i > 0 {
			flow.EndLaunch()
		}
		for _, r := range effect.Reads {
			flow.Access(r.span(), fault.Load)
		}
		for _, r := range effect.Writes {
			if r.overwritten {
				flow.Access(r.span(), fault.Overwrite)
			} else {
				flow.Access(r.span(), fault.Store)
			}
		}
	}
}

func flagOf(k *Kernel, s *slot, err error) fault.Flag {
	if s.explain == nil {
		return fault.Flag{Err: err}
	}
	return fault.Flag{Explain: func(value uint32) error { return s.explain(k, value) }}
}

// concernsFaults reports whether the recording can raise a fault or move one. It needs Device.mu.
func (d *Device) concernsFaults(r *recording) bool {
	return len(r.flags) > 0 || d.faults.log.Waiting() ||
		slices.ContainsFunc(r.bounds, func(b bound) bool { return b.buffer != nil && !b.buffer.memory.marks.Empty() })
}

// reserveFlags makes the live buffer hold this many flags. It needs d.mu.
func (d *Device) reserveFlags(count int) error {
	f := &d.faults
	size := int64(count) * f.log.Stride
	if size <= f.liveSize {
		return nil
	}
	err := errors.Join(d.replaceMemory(&f.live, 2*size), d.replaceMemory(&f.zeros, 2*size))
	if err == nil {
		f.liveSize = 2 * size
	}
	return err
}

// prepareFlags makes room in the log for one more submit, whose flags are in live. If it has any,
// the commands that must go before and after its launches are returned. It needs d.mu.
func (d *Device) prepareFlags(count int, live, zeros *memory) (zero, save driver.Command, err error) {
	f := &d.faults
	size := int64(count) * f.log.Stride
	if f.log.Full() || f.log.Waiting() && f.log.End()+size > f.historySize {
		window := f.log.Window()
		history := make([]byte, window.Size)
		if err := d.driver.Read(context.Background(), f.history.handle, window.Offset, history); err != nil {
			return zero, save, err
		}
		f.log.Settle(window, history)
	}
	if size == 0 {
		return zero, save, nil
	}
	if size > f.historySize {
		grown := max(leastHistory, 4*size)
		if err := d.replaceMemory(&f.history, grown); err != nil {
			return zero, save, err
		}
		f.historySize = grown
	}
	zero = driver.Command{From: zeros.handle, To: live.handle, Size: size}
	save = driver.Command{From: live.handle, To: f.history.handle, ToOffset: f.log.End(), Size: size}
	return zero, save, nil
}
