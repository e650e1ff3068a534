package jittest

import (
	"runtime"
	"testing"

	"github.com/prewgsl/prewgsl/jit"
)

func TestProgramFollowsItsVars(t *testing.T) {
	f := New(t, jit.Options{ParamSlots: 2})
	k, data, step, b := f.Kernel(CounterShader), f.Buffer(4), jit.NewVar[uint32](1), f.Batch()
	for _, amount := range []any{step, uint32(100), step} {
		b.Dispatch(k, jit.Groups(1), jit.Args{"data": data, "amount": amount})
	}
	p := f.Record(b)
	f.ExpectWord(data, 0)
	for _, value := range []uint32{1, 20, 3} {
		step.Set(value)
		f.Check(p.Run())
		f.Check(f.Count(k, data, 1000)) // the ring must not disturb the program's parameters
	}
	f.ExpectWord(data, 3348)
}

func TestProgramRunLooksNothingUpAndAllocatesNothing(t *testing.T) {
	f := New(t, jit.Options{})
	step, b := jit.NewVar[uint32](0), f.Batch()
	b.Dispatch(f.Kernel(CounterShader), jit.Groups(1), jit.Args{"data": f.Buffer(4), "amount": step})
	p, before, value := f.Record(b), f.Stats(), uint32(0)
	allocations := testing.AllocsPerRun(200, func() {
		value++
		step.Set(value)
		f.Check(p.Run())
	})
	// syscall/js allocates for every call.
	if allocations != 0 && runtime.GOOS != "js" || f.Stats() != before {
		t.Errorf("%v allocations, and the stats went from %+v to %+v", allocations, before, f.Stats())
	}
}

func TestProfileNamesEachLaunch(t *testing.T) {
	f := New(t, jit.Options{})
	data, b := f.Buffer(4), f.Batch()
	b.Dispatch(f.Kernel(CounterShader), jit.Groups(1), jit.Args{"data": data, "amount": uint32(1)})
	b.Copy(f.Buffer(4), data)
	times, err := f.Record(b).Profile(t.Context())
	if !f.Info().Timestamps {
		ExpectError(t, err, "no timestamps")
		return
	}
	if f.Check(err); len(times) != 2 || times[0].Kernel != "test.wgsl" || times[1].Kernel != "copy" {
		t.Errorf("the profile is %v", times)
	}
	f.ExpectWord(data, 1)
}

func TestProfileAddsUpToTimeUntilAVarChanges(t *testing.T) {
	f := New(t, jit.Options{})
	if !f.Info().Timestamps {
		t.Skip("this adapter has no timestamps")
	}
	step, b := jit.NewVar[uint32](1), f.Batch()
	b.Dispatch(f.Kernel(CounterShader), jit.Groups(1), jit.Args{"data": f.Buffer(4), "amount": step})
	p := f.Record(b)
	took, err := p.Time(t.Context())
	f.Check(err)
	// A measured time could equal that one by chance, but not three times over.
	isScaled := func() bool {
		for range 3 {
			times, err := p.Profile(t.Context())
			if f.Check(err); (times[0].Time - took).Abs() > 1 {
				return false
			}
		}
		return true
	}
	if !isScaled() {
		t.Errorf("the profile doesn't add up to %v", took)
	}
	if step.Set(2); isScaled() {
		t.Error("the profile still adds up to the time of other work")
	}
}
