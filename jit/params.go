package jit

import (
	"reflect"
	"unsafe"

	"github.com/prewgsl/prewgsl/jit/internal/pack"
)

// Var is a scalar parameter that can change between the runs of a Program. Put a *Var[T] where
// a parameter struct would have a T. It is safe for concurrent use.
type Var[T uint32 | int32 | float32] struct{ cell pack.Var }

// NewVar returns a Var that holds value.
func NewVar[T uint32 | int32 | float32](value T) *Var[T] {
	v := new(Var[T])
	v.Set(value)
	return v
}

// Set gives the value for later runs and dispatches.
func (v *Var[T]) Set(value T) { v.cell.Bits.Store(*(*uint32)(unsafe.Pointer(&value))) }

// Get returns the value.
func (v *Var[T]) Get() T {
	bits := v.cell.Bits.Load()
	return *(*T)(unsafe.Pointer(&bits))
}

// Snapshot returns a Var that keeps v's present value for Submit, and follows v in a Program.
// A [Planner] needs one, since it dispatches later than it was asked to. A nil Var gives nil.
func (v *Var[T]) Snapshot() *Var[T] {
	if v == nil {
		return nil
	}
	snapshot := NewVar(v.Get())
	snapshot.cell.Origin = v.cell.Followed()
	return snapshot
}

var varTypes = pack.VarTypes{
	reflect.TypeFor[*Var[uint32]]():  reflect.Uint32,
	reflect.TypeFor[*Var[int32]]():   reflect.Int32,
	reflect.TypeFor[*Var[float32]](): reflect.Float32,
}

// bindParams packs a Go value at the end of the batch's parameter bytes.
func (b *Batch) bindParams(s *slot, arg any) (bound, error) {
	if raw, ok := arg.([]byte); ok {
		r := b.growParams(len(raw))
		copy(b.params.Bytes[r.offset:], raw)
		return r, s.layout.CheckSize(int64(len(raw)))
	}
	r := b.growParams(int(s.minSize))
	return r, s.layout.Pack(&b.params, int(r.offset), arg)
}

func (b *Batch) growParams(size int) bound {
	limits := &b.device.limits
	offset := len(b.params.Bytes)
	b.params.Bytes = append(b.params.Bytes, make([]byte, roundUp(size, int(max(limits.UniformAlignment, limits.StorageAlignment))))...)
	return bound{offset: int64(offset), size: int64(roundUp(size, 4))}
}
