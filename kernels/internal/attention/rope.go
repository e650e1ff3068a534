package attention

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/calc"
	"github.com/prewgsl/prewgsl/kernels/internal/elementwise"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/launch"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
	"github.com/prewgsl/prewgsl/kernels/internal/operation"
	"github.com/prewgsl/prewgsl/kernels/internal/rows"
)

// This file is rotary position embedding.

// Rotation is as the public type of that name describes it.
type Rotation struct {
	Pairing int // 0 for neighbours, and 1 for halves
	Base    float64
	Dims    int
	Factors []float32
}

// pairing is PAIRING in shaders/include/rotary.wgsl.
type pairing string

const usualBase = 10000

func (r *Rotation) dimsOf(headDim int) int { return cmp.Or(r.Dims, headDim) }

func (r *Rotation) pairingOf(dims int) pairing {
	if r.Pairing == 0 {
		return "ADJACENT"
	}
	return calc.Either[pairing](dims%8 == 0, "HALVES", "RAGGED_HALVES")
}

func (r *Rotation) check(headDim int) error {
	positive := func(x float64) bool { return x > 0 && !math.IsInf(x, 0) }
	switch dims := r.dimsOf(headDim); {
	case r.Pairing != 0 && r.Pairing != 1:
		return fmt.Errorf("the pairing is %d, and not Adjacent or Halves", r.Pairing)
	case dims < 0 || dims > headDim || dims%2 != 0:
		return fmt.Errorf("a rotation turns pairs, so it can't turn %d of a head's %d elements", dims, headDim)
	case r.Base != 0 && (r.Base < 1 || !positive(r.Base)):
		return fmt.Errorf("the base of a rotation is a number from 1 up, not %v", r.Base)
	case len(r.Factors) > 0 && len(r.Factors) != dims/2:
		return fmt.Errorf("a rotation of %d elements needs %d factors, one for each pair, not %d", dims, dims/2, len(r.Factors))
	}
	for i, factor := range r.Factors {
		if !positive(float64(factor)) {
			return fmt.Errorf("factor %d of the rotation is %v, and not a positive number", i, factor)
		}
	}
	return nil
}

// rates returns the bytes of that array in shaders/include/rotary.wgsl.
func (r *Rotation) rates(dims int) []byte {
	rates, logBase := make([]byte, 0, 4*dims), math.Log(cmp.Or(r.Base, usualBase))
	for pair := range dims / 2 {
		turns := math.Exp(-logBase*float64(2*pair)/float64(dims)) / (2 * math.Pi)
		if len(r.Factors) > 0 {
			turns /= float64(r.Factors[pair])
		}
		units := (turns - math.Floor(turns)) * 0x1p32
		whole := math.Round(units)
		rates = binary.LittleEndian.AppendUint32(rates, uint32(uint64(whole)))
		rates = binary.LittleEndian.AppendUint32(rates, math.Float32bits(float32(units-whole)))
	}
	return rates
}

// Positions are those of the tokens: a list, or else consecutive numbers from the sum of the rest.
type Positions struct {
	List     layout.Tensor
	Start    int
	Signed   *jit.Var[int32]
	Unsigned *jit.Var[uint32]
}

var ropeKind = operation.Define("ROPE", 1, func(dst formats.Type, sources operation.Types) string {
	return calc.Either(dst.Float() && sources[0].Float(), "", "it takes the float types")
})

// RoPE rotates its first input. A second is the list of positions.
type RoPE struct {
	operation.Call
	positions Positions
	rotation  *Rotation
}

// NewRoPE returns the operation. listed says that the positions are a list.
func NewRoPE(dst, x layout.Tensor, positions Positions, listed bool, rotation *Rotation) *RoPE {
	op := &RoPE{ropeKind.Of(dst, x), positions, rotation}
	if listed {
		op.Inputs = append(op.Inputs, positions.List)
	}
	return op
}

// Check compares the shapes, and checks the settings.
func (op *RoPE) Check() error {
	dst, x, list := &op.Dst.Layout, &op.Inputs[0].Layout, &op.Inputs[len(op.Inputs)-1].Layout
	var err error
	switch listed, start := len(op.Inputs) > 1, int64(op.positions.Start); {
	case x.Rank < backBatch:
		err = fmt.Errorf("%s needs the axes [..., tokens, heads, dim]", x)
	case !dst.SameShape(x):
		err = fmt.Errorf("the destination %s needs the shape of the source, %s", dst, x)
	case listed && list.Type != formats.I32 && list.Type != formats.U32:
		err = fmt.Errorf("the positions are i32 or u32, unlike %s", list)
	case listed && (list.SizeFromEnd(0) != x.SizeFromEnd(backTokens) || !layout.FitsAxes(list, 0, x, backTokens, broadcasts)):
		err = fmt.Errorf("the positions %s need one for each token of %s, whose axes are [..., tokens, heads, dim]", list, x)
	case start < math.MinInt32 || start > math.MaxInt32-int64(max(x.SizeFromEnd(backTokens)-1, 0)):
		err = fmt.Errorf("positions from %d on don't fit in an i32", start)
	default:
		err = op.rotation.check(x.SizeFromEnd(backDim))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", op.Kind, err)
	}
	return nil
}

// Record adds the launches to the batch.
func (op *RoPE) Record(b *jit.Batch) {
	positions := op.positions
	if len(op.Inputs) > 1 {
		positions.List = op.Inputs[1]
	}
	recordRoPE(b, op.Dst, op.Inputs[0], positions, op.rotation)
}

type ropeClass struct {
	pairing         pairing
	from, to        formats.Type
	listed, inPlace bool
}

var ropeFamily = launch.NewFamily(shaders, "rope.wgsl", func(c ropeClass) (string, []string) {
	return fmt.Sprintf("pairing=%s from=%s to=%s positions=%s alias=%s", c.pairing, c.from.Macro(), c.to.Macro(),
		calc.Either(c.listed, "LISTED", "COUNTED"), calc.Either(c.inPlace, "IN_PLACE", "APART")), nil
})

// ropeThreads is WG_SIZE in shaders/rope.wgsl.
const ropeThreads = 128

// ropeParams is Rope in shaders/rope.wgsl.
type ropeParams struct {
	Dims, GroupQuads uint32
	Start            int32
	SignedStart      *jit.Var[int32]
	UnsignedStart    *jit.Var[uint32]
}

// ropeSpace has the source and the positions as inputs. Without a list, the address of a position is its token's number.
func ropeSpace(dst, x, list *layout.Tensor) layout.Space {
	quads := calc.DivideUp(x.SizeFromEnd(backDim), 4)
	s := layout.NewSpace(layout.Axis{Size: 4 * quads, Strides: layout.PerOperand{1, 1}})
	for back := backHeads; back < x.Rank; back++ {
		a := layout.AxisOf([]*layout.Tensor{dst, x}, back, x.SizeFromEnd(back))
		if list.Type != 0 && back >= backTokens {
			_, a.Strides[2] = list.FromEnd(back - backTokens)
		} else if back == backTokens {
			a.Strides[2] = 1
		}
		s.Push(a)
	}
	for operand, t := range []*layout.Tensor{dst, x, list} {
		s.Place(operand, t)
	}
	return s
}

func recordRoPE(b *jit.Batch, dst, x layout.Tensor, positions Positions, rotation *Rotation) {
	if dst.Count() == 0 {
		return
	}
	r := newRecorder(b)
	defer r.finish()
	dims, quads := rotation.dimsOf(x.SizeFromEnd(backDim)), calc.DivideUp(x.SizeFromEnd(backDim), 4)
	c := ropeClass{pairing: rotation.pairingOf(dims), from: x.Type, to: dst.Type, listed: positions.List.Type != 0}
	if !inQuads(&dst.Layout) {
		result := r.padded(&dst, dst.Type)
		defer elementwise.RecordCopy(b, dst, result)
		dst = result
	}
	c.inPlace = x.Buffer == dst.Buffer && x.Layout == dst.Layout && quads <= ropeThreads
	if !inQuads(&x.Layout) || x.Buffer == dst.Buffer && !c.inPlace {
		x = r.paddedCopy(&x)
	}
	if c.listed && positions.List.Buffer == dst.Buffer {
		positions.List = rows.DenseCopy(b, positions.List, positions.List.Type)
		r.scratch = append(r.scratch, positions.List.Buffer)
	}
	params := ropeParams{
		Dims: uint32(dims), GroupQuads: ropeThreads,
		SignedStart: cmp.Or(positions.Signed, new(jit.Var[int32])), UnsignedStart: cmp.Or(positions.Unsigned, new(jit.Var[uint32])),
	}
	if c.inPlace {
		params.GroupQuads -= uint32(ropeThreads % quads)
	}
	rates := rotation.rates(dims)

	var record func(s layout.Space)
	record = func(s layout.Space) {
		cut, err := s.Oversized(&r.limits, 1)
		if b.Fail(err); b.Err() != nil {
			return
		}
		groups := calc.DivideUp(s.Count()/4, int(params.GroupQuads))
		if cut < 0 && groups > layout.MaxGroups(&r.limits) && s.Batch() > 1 {
			cut = s.SlowestAxis(0)
		}
		if cut >= 0 {
			first, second := s.Halves(cut, 1)
			record(first)
			record(second)
			return
		}
		params.Start = int32(positions.Start + s.Offsets[2])
		a := launch.Bind(&s, &r.limits, launch.Params{Count: uint32(s.Count() / 4)}, !c.inPlace)
		a.Args["rope"], a.Args["rates"] = &params, rates
		a.Dispatch(b, ropeFamily.Kernel(b, c), jit.Groups(groups))
	}
	record(ropeSpace(&dst, &x, &positions.List))
}
