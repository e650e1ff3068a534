package jittest

import (
	"errors"
	"sync"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
)

var errRaised = errors.New("raised")

// faulty has a kernel that copies a word, and raises errRaised instead if it is told to.
type faulty struct {
	Fixture
	k *jit.Kernel
}

func newFaulty(t *testing.T) faulty {
	f := New(t, jit.Options{ParamSlots: 2, Limits: jit.Limits{StorageAlignment: 256}})
	return faulty{f, f.Kernel(`
@group(0) @binding(0) var<storage, read> src: u32;
@group(0) @binding(1) var<storage, read_write> dst: u32;
@group(0) @binding(2) var<storage, read_write> flag: u32;
@group(0) @binding(3) var<uniform> fail: u32;
@compute @workgroup_size(1) fn main() { if fail != 0u { flag = 1u; } else { dst = src; } }`)}
}

func (f faulty) add(b *jit.Batch, dst, src, fail any) {
	b.Dispatch(f.k, jit.Groups(1), jit.Args{"dst": dst, "src": src, "fail": fail, "flag": jit.Fault{Err: errRaised}})
}

func (f faulty) run(dst, src any, fail uint32) {
	b := f.Batch()
	f.add(b, dst, src, fail)
	f.Check(b.Submit())
}

func (f faulty) expect(want error, regions ...jit.Region) {
	f.T.Helper()
	for i, region := range regions {
		if _, err := jit.Read[byte](f.T.Context(), region); !errors.Is(err, want) {
			f.T.Errorf("reading region %d returned %v, want %v", i, err, want)
		}
		isShown := false
		if err := jit.ReadFunc(f.T.Context(), region, func([]byte) { isShown = true }); !errors.Is(err, want) || isShown != (want == nil) {
			f.T.Errorf("ReadFunc of region %d returned %v, want %v, and showed it: %t", i, err, want, isShown)
		}
	}
}

func TestAFaultFollowsItsData(t *testing.T) {
	f := newFaulty(t)
	views, derived, copied, other, b := f.Buffer(512), f.Buffer(4), f.Buffer(12), f.Buffer(4), f.Batch()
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
	f.Check(b.Submit())
	f.expect(nil, other, views.Range(0, 260), views.Range(264, 8), copied.Range(0, 4), copied.Range(8, 4))
	f.expect(errRaised, views, views, views.Range(263, 1), derived, copied.Range(4, 4))

	f.Check(jit.Write(views.Range(260, 2), []byte{1, 2}))
	b.Copy(copied.Range(4, 4), other)
	f.Check(b.Submit())
	f.expect(nil, views.Range(260, 2), copied)
	if err := jit.TakeFaults(t.Context(), views); !errors.Is(err, errRaised) {
		t.Errorf("took %v", err)
	}
	f.expect(nil, views)
}

func TestAKernelEndsOnlyAFaultThatCannotBeLost(t *testing.T) {
	f := newFaulty(t)
	dst := f.Buffer(4)
	f.run(dst, uint32(1), 1)
	f.run(dst, uint32(1), 0) // It might have written only a part.
	f.expect(errRaised, dst)
	f.run(dst, uint32(1), 0)
	f.expect(nil, dst)
	f.Check(f.Wait(t.Context()))

	f.run(dst, uint32(1), 1)
	f.run(dst.Whole().Overwritten(), uint32(1), 0)
	f.expect(nil, dst)
}

func TestWaitReportsAFaultOnceAndLeavesItOnTheData(t *testing.T) {
	f := newFaulty(t)
	dst := f.Buffer(4)
	f.run(dst, uint32(1), 1)
	if err := f.Wait(t.Context()); !errors.Is(err, errRaised) {
		t.Errorf("Wait returned %v", err)
	}
	f.Check(f.Wait(t.Context()))
	f.expect(errRaised, dst)
}

func TestEachRunOfAProgramHasItsOwnFlags(t *testing.T) {
	f := newFaulty(t)
	fail, between, out, b := jit.NewVar[uint32](0), f.Buffer(4), f.Buffer(4), f.Batch()
	f.add(b, between.Whole().Overwritten(), uint32(7), fail)
	for range 63 {
		f.add(b, out.Whole().Overwritten(), between, uint32(0))
	}
	p := f.Record(b)
	for _, want := range []error{nil, errRaised, nil} {
		fail.Set(map[error]uint32{errRaised: 1}[want])
		f.Check(p.Run())
		f.expect(want, out)
	}

	// The history of 1 MiB fills up and starts over before anything is read.
	kept := f.Buffer(4)
	f.run(kept, uint32(1), 1)
	for range (1<<20)/(64*256) + 1 {
		f.Check(p.Run())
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
			dst := f.Buffer(4)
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
	k := f.Kernel(`@group(0) @binding(0) var<storage, read_write> input: u32;
@group(0) @binding(1) var<storage, read_write> sum: u32;
@compute @workgroup_size(1) fn main() { sum += input; }`)
	all, b := f.Buffer(260), f.Batch()
	input, sum := all.Range(0, 4), all.Range(256, 4)
	f.run(sum, uint32(1), 1)
	for range 2 { // Work in place keeps a fault, also one that has been reported.
		b.Dispatch(k, jit.Groups(1), jit.Args{"input": input, "sum": sum})
		f.Check(b.Submit())
		f.expect(errRaised, sum)
		f.expect(nil, input)
	}
}
