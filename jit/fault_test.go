package jit

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

var errRaised = errors.New("raised")

// faulty has a kernel that copies a word, and raises errRaised instead if it is told to.
type faulty struct {
	fixture
	k *Kernel
}

func newFaulty(t *testing.T) faulty {
	f := newFixture(t, Options{ParamSlots: 2, Limits: Limits{StorageAlignment: 256}})
	return faulty{f, f.kernel(`
@group(0) @binding(0) var<storage, read> src: u32;
@group(0) @binding(1) var<storage, read_write> dst: u32;
@group(0) @binding(2) var<storage, read_write> flag: u32;
@group(0) @binding(3) var<uniform> fail: u32;
@compute @workgroup_size(1) fn main() { if fail != 0u { flag = 1u; } else { dst = src; } }`)}
}

func (f faulty) add(b *Batch, dst, src, fail any) {
	b.Dispatch(f.k, Groups(1), Args{"dst": dst, "src": src, "fail": fail, "flag": Fault{errRaised}})
}

func (f faulty) run(dst, src any, fail uint32) {
	b := f.Batch()
	f.add(b, dst, src, fail)
	f.check(b.Submit())
}

func (f faulty) expect(want error, regions ...Region) {
	f.t.Helper()
	for i, region := range regions {
		if _, err := Read[byte](f.t.Context(), region); !errors.Is(err, want) {
			f.t.Errorf("reading region %d returned %v, want %v", i, err, want)
		}
	}
}

func TestAFaultFollowsItsData(t *testing.T) {
	f := newFaulty(t)
	views, derived, copied, other, b := f.buffer(512), f.buffer(4), f.buffer(12), f.buffer(4), f.Batch()
	f.add(b, other, uint32(1), uint32(0))
	f.add(b, views.Range(260, 4).Aligned(), other, uint32(1))
	f.add(b, derived, views.Range(256, 8), uint32(0))
	b.Copy(copied, views.Range(256, 12))
	scratch := b.Scratch(4)
	f.add(b, scratch, other, uint32(1))
	b.Recycle(scratch)
	scratch = b.Scratch(4)
	f.add(b, scratch, other, uint32(0))
	f.add(b, other, scratch, uint32(0))
	f.check(b.Submit())
	f.expect(nil, other, views.Range(0, 260), views.Range(264, 8), copied.Range(0, 4), copied.Range(8, 4))
	f.expect(errRaised, views, views, views.Range(263, 1), derived, copied.Range(4, 4))

	f.check(Write(views.Range(260, 2), []byte{1, 2}))
	b.Copy(copied.Range(4, 4), other)
	f.check(b.Submit())
	f.expect(nil, views.Range(260, 2), copied)
	if err := TakeFaults(t.Context(), views); !errors.Is(err, errRaised) {
		t.Errorf("took %v", err)
	}
	f.expect(nil, views)
}

func TestAKernelEndsOnlyAFaultThatCannotBeLost(t *testing.T) {
	f := newFaulty(t)
	dst := f.buffer(4)
	f.run(dst, uint32(1), 1)
	f.run(dst, uint32(1), 0) // It might have written only a part.
	f.expect(errRaised, dst)
	f.run(dst, uint32(1), 0)
	f.expect(nil, dst)
	f.check(f.Wait(t.Context()))

	f.run(dst, uint32(1), 1)
	f.run(dst.Whole().Overwritten(), uint32(1), 0)
	f.expect(nil, dst)
}

func TestWaitReportsAFaultOnceAndLeavesItOnTheData(t *testing.T) {
	f := newFaulty(t)
	dst := f.buffer(4)
	f.run(dst, uint32(1), 1)
	if err := f.Wait(t.Context()); !errors.Is(err, errRaised) {
		t.Errorf("Wait returned %v", err)
	}
	f.check(f.Wait(t.Context()))
	f.expect(errRaised, dst)
}

// countingDriver counts the calls that wait for the GPU.
type countingDriver struct {
	driver.Device
	trips int
}

func (d *countingDriver) Read(ctx context.Context, buffer driver.Handle, offset int64, data []byte, more ...driver.Transfer) error {
	d.trips++
	return d.Device.Read(ctx, buffer, offset, data, more...)
}

func TestEachRunOfAProgramHasItsOwnFlags(t *testing.T) {
	f := newFaulty(t)
	fail, between, out, b := NewVar[uint32](0), f.buffer(4), f.buffer(4), f.Batch()
	f.add(b, between.Whole().Overwritten(), uint32(7), fail)
	for range 63 {
		f.add(b, out.Whole().Overwritten(), between, uint32(0))
	}
	p, counter := f.record(b), &countingDriver{Device: f.driver}
	f.driver = counter
	for _, want := range []error{nil, errRaised, nil} {
		fail.Set(map[error]uint32{errRaised: 1}[want])
		f.check(p.Run())
		f.expect(want, out)
	}
	if counter.trips != 3 {
		t.Errorf("three reads made %d trips", counter.trips)
	}

	// The history fills up and starts over before anything is read.
	kept := f.buffer(4)
	f.run(kept, uint32(1), 1)
	for range leastHistory/(64*256) + 1 {
		f.check(p.Run())
	}
	f.expect(nil, out)
	f.expect(errRaised, kept)
	fail.Set(1)
	if _, err := p.Time(t.Context()); !errors.Is(err, errRaised) {
		t.Errorf("Time returned %v", err)
	}
}

func TestGoroutinesGetOnlyTheirOwnFaults(t *testing.T) {
	f := newFaulty(t)
	var all sync.WaitGroup
	for worker := range uint32(4) {
		all.Go(func() {
			dst := f.buffer(4)
			for round := range uint32(50) {
				fail := (round >> worker) & 1
				f.run(dst, round, fail)
				f.expect([]error{nil, errRaised}[fail], dst)
			}
		})
	}
	all.Wait()
}

func TestWhatAKernelDoesDecidesWhereAFaultGoes(t *testing.T) {
	f := newFaulty(t)
	k := f.kernel(`@group(0) @binding(0) var<storage, read_write> input: u32;
@group(0) @binding(1) var<storage, read_write> sum: u32;
@compute @workgroup_size(1) fn main() { sum += input; }`)
	all, b := f.buffer(260), f.Batch()
	input, sum := all.Range(0, 4), all.Range(256, 4)
	f.run(sum, uint32(1), 1)
	for range 2 { // Work in place keeps a fault, also one that has been reported.
		b.Dispatch(k, Groups(1), Args{"input": input, "sum": sum})
		f.check(b.Submit())
		f.expect(errRaised, sum)
		f.expect(nil, input)
	}
}
