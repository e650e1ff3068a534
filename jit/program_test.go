package jit

import (
	"errors"
	"runtime"
	"testing"
)

func (f fixture) record(b *Batch) *Program {
	f.t.Helper()
	p, err := b.Record()
	f.check(err)
	return p
}

func TestProgramFollowsItsVars(t *testing.T) {
	f := newFixture(t, Options{ParamSlots: 2})
	k, data, step, b := f.kernel(counterShader), f.buffer(4), NewVar[uint32](1), f.Batch()
	for _, amount := range []any{step, uint32(100), step} {
		b.Dispatch(k, Groups(1), Args{"data": data, "amount": amount})
	}
	p := f.record(b)
	f.expectWord(data, 0)
	for _, value := range []uint32{1, 20, 3} {
		step.Set(value)
		f.check(p.Run())
		f.check(f.count(k, data, 1000)) // the ring must not disturb the program's parameters
	}
	f.expectWord(data, 3348)
}

func TestProgramKeepsItsBuffersAlive(t *testing.T) {
	f := newFixture(t, Options{})
	amount, err := Upload(f.Device, []uint32{7})
	f.check(err)
	data, b := f.buffer(4), f.Batch()
	b.Dispatch(f.kernel(counterShader), Groups(1), Args{"data": data, "amount": amount})
	p := f.record(b)
	f.check(amount.Release())
	runtime.GC()
	f.check(p.Run())
	f.expectWord(data, 7)

	f.check(p.Release())
	if amount.memory.holders != 0 {
		t.Errorf("the released buffer still has %d holders", amount.memory.holders)
	}
	if err := p.Run(); !errors.Is(err, ErrReleased) {
		t.Errorf("Run after Release returned %v", err)
	}
}

func TestProgramRunLooksNothingUpAndAllocatesNothing(t *testing.T) {
	f := newFixture(t, Options{})
	step, b := NewVar[uint32](0), f.Batch()
	b.Dispatch(f.kernel(counterShader), Groups(1), Args{"data": f.buffer(4), "amount": step})
	p, before, value := f.record(b), f.Stats(), uint32(0)
	allocations := testing.AllocsPerRun(200, func() {
		value++
		step.Set(value)
		f.check(p.Run())
	})
	// syscall/js allocates for every call.
	if allocations != 0 && runtime.GOOS != "js" || f.Stats() != before {
		t.Errorf("%v allocations, and the stats went from %+v to %+v", allocations, before, f.Stats())
	}
}

func TestProfileNamesEachLaunch(t *testing.T) {
	f := newFixture(t, Options{})
	data, b := f.buffer(4), f.Batch()
	b.Dispatch(f.kernel(counterShader), Groups(1), Args{"data": data, "amount": uint32(1)})
	b.Copy(f.buffer(4), data)
	times, err := f.record(b).Profile(t.Context())
	if !f.Info().Timestamps {
		expectError(t, err, "no timestamps")
		return
	}
	if f.check(err); len(times) != 2 || times[0].Kernel != "test.wgsl" || times[1].Kernel != "copy" {
		t.Errorf("the profile is %v", times)
	}
	f.expectWord(data, 1)
}
