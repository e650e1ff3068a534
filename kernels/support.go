package kernels

import (
	"errors"
	"fmt"
	"slices"

	"github.com/prewgsl/prewgsl/jit"
)

// Op names an operation.
type Op string

// The operations, by ggml's names. Dup is both DUP and CONT.
const (
	OpAdd     Op = "ADD"
	OpSub     Op = "SUB"
	OpMul     Op = "MUL"
	OpDiv     Op = "DIV"
	OpDup     Op = "DUP"
	OpCont    Op = "CONT"
	OpCopy    Op = "CPY"
	OpFill    Op = "FILL"
	OpMulMat  Op = "MUL_MAT"
	OpGetRows Op = "GET_ROWS"
	OpSetRows Op = "SET_ROWS"
)

// typeRule returns why an operation doesn't take some types, or nothing if it does.
type typeRule struct {
	sources int
	refuse  func(dst Type, sources [2]Type) (why string)
}

var typeRules = map[Op]typeRule{
	OpAdd:  {2, refuseBinary},
	OpSub:  {2, refuseBinary},
	OpMul:  {2, refuseBinary},
	OpDiv:  {2, refuseBinary},
	OpDup:  {1, refuseDup},
	OpCont: {1, refuseDup},
	OpCopy: {1, refuseCopy},
	OpFill: {0, refuseFill},

	OpMulMat:  {2, refuseMulMat},
	OpGetRows: {2, refuseRows},
	OpSetRows: {2, refuseRows},
}

// Supports returns nil if op takes these types, given in the order of its arguments. Otherwise
// its error says why not, and wraps [errors.ErrUnsupported]. The answer is the same on every device.
func Supports(op Op, dst Type, sources ...Type) error {
	rule, known := typeRules[op]
	var why string
	switch {
	case !known:
		why = "there is no such operation"
	case len(sources) != rule.sources:
		why = fmt.Sprintf("it takes %d sources", rule.sources)
	default:
		var fixed [2]Type
		copy(fixed[:], sources)
		if why = rule.refuse(dst, fixed); why == "" {
			return nil
		}
	}
	return fmt.Errorf("%w: %s from %v to %s: %s", errors.ErrUnsupported, op, slices.Clone(sources), dst, why)
}

// admit makes the checks that every operation needs, and fails the batch if one doesn't hold.
func admit(b *jit.Batch, op Op, dst *Tensor, sources ...*Tensor) bool {
	if !usable(b, string(op), dst, sources...) {
		return false
	}
	var sourceTypes [2]Type
	for i, source := range sources {
		sourceTypes[i] = source.typ
	}
	b.Fail(Supports(op, dst.typ, sourceTypes[:len(sources)]...))
	return b.Err() == nil
}

// usable is admit without the rule on types.
func usable(b *jit.Batch, name string, dst *Tensor, sources ...*Tensor) bool {
	check := func(t *Tensor) {
		if err := t.Err(); err != nil {
			b.Fail(fmt.Errorf("%s: %w", name, err))
		} else if t.buffer.Device() != b.Device() {
			b.Fail(fmt.Errorf("%s: %s belongs to another device", name, t.layout))
		} else if t.count() == 0 || dst.count() == 0 {
			// No launch will bind it, so writing nothing to it is what finds a released buffer.
			b.Fail(jit.Write[byte](t.buffer.Range(0, 0), nil))
		}
	}
	check(dst)
	for _, source := range sources {
		check(source)
	}
	if b.Err() == nil && !dst.distinct() {
		b.Fail(fmt.Errorf("%s: the axes of the destination %s overlap, with strides %v", name, dst.layout, dst.Strides()))
	}
	return b.Err() == nil
}
