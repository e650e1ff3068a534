// Package attention is the family of attention kernels, and rotary position embedding.
package attention

import (
	"cmp"
	"embed"
	"fmt"
	"math"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
	"github.com/prewgsl/prewgsl/kernels/internal/operation"
)

//go:embed shaders
var shaders embed.FS

// The axes of queries, keys, values and results, counted from the last. The rest are a batch.
const (
	backDim = iota
	backHeads
	backTokens // or positions
	backBatch
)

// These are the longest heads whose rows fit the least workgroup memory that a device has.
const (
	maxKeyDim   = 1024
	maxValueDim = 512
)

// maxContext leaves the kernels, which count positions in 32 bits, room to round up.
const maxContext = 1 << 30

var kind = operation.Define("FLASH_ATTN_EXT", 3, func(dst formats.Type, sources operation.Types) string {
	cacheable := func(t formats.Type) bool { return t.Float() || t.Encodable() }
	if !dst.Float() || !sources[0].Float() || !cacheable(sources[1]) || !cacheable(sources[2]) {
		return "the result and the queries have a float type, and the keys and values a float type, q8_0 or q4_0"
	}
	return ""
})

// Settings are what attention takes besides tensors.
type Settings struct {
	Scale    float32 // zero for the usual one
	Causal   bool
	Exact    bool // rules out subgroup matrices
	Rotation *Rotation
}

// Attention has the queries, keys and values as inputs, then any mask, and then any new keys and values.
type Attention struct {
	operation.Call
	Settings
	masks, appends bool
	// length is that of the keys, if it is a Var. Unlike their own, it still shows when it is past their end.
	length *jit.Var[uint32]
}

// New returns the operation. A mask, or new keys and values, that are the zero tensor are absent.
func New(dst, q, k, v, mask, newKeys, newValues layout.Tensor, settings Settings) *Attention {
	var absent layout.Tensor
	op := &Attention{kind.Of(dst, q, k, v), settings, mask != absent, newKeys != absent, k.Length(k.Rank - 1 - backTokens).Snapshot()}
	if op.masks {
		op.Inputs = append(op.Inputs, mask)
	}
	if op.appends {
		op.Inputs, op.MoreDsts = append(op.Inputs, newKeys, newValues), []layout.Tensor{k, v}
	}
	return op
}

// The operands of a launch, in the order of shaders/include/task.wgsl.
const (
	opDst = iota
	opKeys
	opValues
	opQueries
	opMask
	opNewKeys
	opNewValues
	operandCount
)

// operands has the zero tensor for each one that is absent.
type operands [operandCount]layout.Tensor

func (op *Attention) operands() *operands {
	t := &operands{opDst: op.Dst, opQueries: op.Inputs[0], opKeys: op.Inputs[1], opValues: op.Inputs[2]}
	if op.masks {
		t[opMask] = op.Inputs[3]
	}
	if op.appends {
		copy(t[opNewKeys:], op.Inputs[len(op.Inputs)-2:])
	}
	return t
}

func (t *operands) has(operand int) bool { return t[operand].Type != 0 }

// lengthOf returns the Var that gives an operand's context its length, or nil.
func (t *operands) lengthOf(operand int) *jit.Var[uint32] {
	return t[operand].Length(t.contextAxis(operand))
}

// contextAxis returns -1 for an operand that has none.
func (t *operands) contextAxis(operand int) int {
	switch operand {
	case opKeys, opValues:
		return t[operand].Rank - 1 - backTokens
	case opMask:
		return t[operand].Rank - 1
	}
	return -1
}

// FollowsLengths reports whether the context is the only axis whose length is a Var.
func (op *Attention) FollowsLengths() bool {
	t := op.operands()
	for operand := range t {
		for axis := range t[operand].Rank {
			if t[operand].Length(axis) != nil && axis != t.contextAxis(operand) {
				return false
			}
		}
	}
	return true
}

// Check compares the shapes, and checks the settings.
func (op *Attention) Check() error {
	t := op.operands()
	err := cmp.Or(t.checkShapes(), t.checkMask(), t.checkNew())
	q, k := &t[opQueries].Layout, &t[opKeys].Layout
	switch scale := float64(op.Scale); {
	case err != nil:
	case math.IsNaN(scale) || math.IsInf(scale, 0):
		err = fmt.Errorf("the scale is %v", scale)
	case (op.appends || op.Rotation != nil) && q.SizeFromEnd(backTokens) > k.SizeFromEnd(backTokens):
		err = fmt.Errorf("the tokens of %s are the last of the context, but the keys %s have fewer positions", q, k)
	case op.Rotation != nil:
		err = op.Rotation.check(q.SizeFromEnd(backDim))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", op.Kind, err)
	}
	return nil
}

func broadcasts(size, whole int) bool { return size == whole || size == 1 }

func (t *operands) checkShapes() error {
	dst, q, k, v := &t[opDst].Layout, &t[opQueries].Layout, &t[opKeys].Layout, &t[opValues].Layout
	switch dim := q.SizeFromEnd(backDim); {
	case min(q.Rank, k.Rank, v.Rank, dst.Rank) < backBatch:
		return fmt.Errorf("the destination %s, queries %s, keys %s and values %s each need the axes [..., tokens, heads, dim]", dst, q, k, v)
	case dim != k.SizeFromEnd(backDim):
		return fmt.Errorf("the queries %s and the keys %s need heads of one length", q, k)
	case dim == 0 || dim > maxKeyDim || v.SizeFromEnd(backDim) > maxValueDim:
		return fmt.Errorf("a head of the keys %s may have 1 to %d elements, and one of the values %s up to %d", k, maxKeyDim, v, maxValueDim)
	case !layout.FitsAxes(k, backHeads, v, backHeads, layout.Equal):
		return fmt.Errorf("the keys %s and the values %s may differ only in their last axis", k, v)
	case t.lengthOf(opKeys) != t.lengthOf(opValues):
		return fmt.Errorf("the keys %s and the values %s need to be prefixes of one length, or else neither", k, v)
	case !layout.Divides(k.SizeFromEnd(backHeads), q.SizeFromEnd(backHeads)):
		return fmt.Errorf("the heads of the keys %s must divide those of the queries %s: the axes are [..., tokens, heads, dim]", k, q)
	case !layout.FitsAxes(k, backBatch, q, backBatch, broadcasts):
		return fmt.Errorf("each leading axis of the keys %s must be that of the queries %s, or 1", k, q)
	case !layout.FitsAxes(dst, backHeads, q, backHeads, layout.Equal) || dst.SizeFromEnd(backDim) != v.SizeFromEnd(backDim):
		return fmt.Errorf("the destination %s needs the shape of the queries %s, with the last axis of the values %s", dst, q, v)
	case max(k.SizeFromEnd(backTokens), q.SizeFromEnd(backTokens)) > maxContext:
		return fmt.Errorf("the keys %s or the queries %s have more than 2^30 positions", k, q)
	}
	return nil
}

func (t *operands) checkMask() error {
	mask, q := &t[opMask].Layout, &t[opQueries].Layout
	scores := []int{q.SizeFromEnd(backHeads), q.SizeFromEnd(backTokens), t[opKeys].SizeFromEnd(backTokens)}
	fits := layout.FitsAxes(mask, backBatch, q, backBatch, broadcasts)
	for back := range scores {
		fits = fits && broadcasts(mask.SizeFromEnd(back), scores[len(scores)-1-back])
	}
	switch {
	case !t.has(opMask):
	case !mask.Type.Float():
		return fmt.Errorf("the mask %s is added to the scores, so it needs a float type", mask)
	case !fits:
		return fmt.Errorf("the mask %s must broadcast to [..., heads, tokens, context], which ends in %v", mask, scores)
	case t.lengthOf(opMask) != t.lengthOf(opKeys) && (mask.SizeFromEnd(0) > 1 || t.lengthOf(opMask) != nil):
		return fmt.Errorf("the mask %s and the keys need to be prefixes of one length, or else neither", mask)
	}
	return nil
}

func (t *operands) checkNew() error {
	q := &t[opQueries].Layout
	for cache := opKeys; t.has(opNewKeys) && cache <= opValues; cache++ {
		old, added := &t[cache].Layout, &t[cache+opNewKeys-opKeys].Layout
		want := *old
		if want.Rank >= backBatch {
			want.Sizes[want.Rank-1-backTokens] = q.SizeFromEnd(backTokens)
		}
		switch {
		case !added.Type.Float():
			return fmt.Errorf("new keys and values have a float type, unlike %s", added)
		case !layout.FitsAxes(added, 0, &want, 0, layout.Equal):
			return fmt.Errorf("%s can't be added to the cache %s: with the tokens of the queries %s, it needs the shape %v", added, old, q, want.Shape())
		case !layout.FitsAxes(old, backBatch, q, backBatch, layout.Equal):
			return fmt.Errorf("a cache that is added to, %s, needs the leading axes of the queries %s", old, q)
		}
	}
	return nil
}
