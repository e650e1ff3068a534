package lower

import (
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl/check"
)

// Features is a set of language constructs that some runtimes lack or get wrong.
type Features uint64

// The features. Lower can remove each of them but Subgroups and SubgroupMatrices.
const (
	// Constants is abstract numbers, const, const_assert and whatever else takes constant evaluation.
	Constants Features = 1 << iota
	// ValueIndexing is a run-time index into an array or matrix that is not in memory.
	ValueIndexing
	Overrides
	// Requirements is requires and @must_use.
	Requirements
	// Diagnostics is diagnostic and @diagnostic.
	Diagnostics
	// DeadCode is statements after a return, break or continue, or a result that no last return gives.
	DeadCode
	// PointerParameters is parameters that point into storage, uniform or workgroup memory, or at
	// a part of a variable, and parameters that are storage textures.
	PointerParameters
	// RareSyntax is p.x on a pointer, var<function>, a--b, i++ or _ = in the head of a for, a name
	// that hides another, a type in brackets, an alias, some trailing commas, and a let that
	// holds a constant index out of bounds.
	RareSyntax
	SwizzleAssignment
	// PackedIntegers is dot4I8Packed, unpack4xU8 and their kin.
	PackedIntegers
	QuantizeToF16
	// AtomicUniformLoad is workgroupUniformLoad of an atomic.
	AtomicUniformLoad
	// F16Overloads is bitcast, frexp and saturate on f16, and conversion between f16 and bool.
	F16Overloads
	// SubgroupOverloads is subgroupElect, and an i32 as the id of an invocation.
	SubgroupOverloads
	// SubgroupsIn2D is subgroup_id or subgroup_invocation_id in a workgroup of more than one row.
	SubgroupsIn2D
	// LinearIndexing is global_invocation_index and workgroup_index.
	LinearIndexing
	// ShortCircuit is && or || with an effect on the right.
	ShortCircuit
	// CompoundOrder is x += f() where f may change x, which must be read before the call.
	CompoundOrder
	// UniformLayout is a uniform buffer whose arrays and structs aren't padded to 16 bytes.
	UniformLayout
	// NestedAlignment is a member whose type owes its alignment to an @align inside it.
	NestedAlignment
	// SplitResults is a result of frexp or modf in an array or a private variable.
	SplitResults
	TextureBarrier
	// TextureOverloads is textureSampleBaseClampToEdge, and a u32 as the level or sample of textureLoad.
	TextureOverloads
	Float16
	// ZeroedMemory is workgroup variables, which must start as zeros.
	ZeroedMemory
	// LoopVariables is a var with no value inside a loop, which must be zero again each time round.
	LoopVariables
	// DivisionByZero is integer division by a value that isn't constant, which may be by zero.
	DivisionByZero
	// SignedRemainder is % on i32, which Vulkan leaves undefined for negative operands.
	SignedRemainder
	// WideShifts is a shift by an amount that isn't constant, which counts modulo 32.
	WideShifts
	// WideBitFields is extractBits or insertBits of a field that isn't constant, and so may pass bit 32.
	WideBitFields
	// Saturation is conversion from a float to an integer, which must saturate.
	Saturation
	// FoldedPacking is unpack2x16float and pack4x8snorm, whose arguments a runtime's compiler may work out.
	FoldedPacking
	// HalfPacking is pack2x16float and unpack2x16float, which arithmetic on integers can replace.
	HalfPacking
	// LargeTables is a run-time index into a large constant.
	LargeTables
	// LongLoops is an entry point whose loops aren't known to be short. A runtime lacks it if it cuts
	// loops short. Lower can't prevent that, but it makes the shader report it.
	LongLoops
	// IdleLanes is such an entry point whose rows of invocations may not fill a processor's vectors.
	// A runtime lacks it if the spare lanes run loops, and so use up the turns that it allows.
	IdleLanes
	// SubgroupsDirective is the line "enable subgroups;", which wgpu rejects though it has subgroups.
	SubgroupsDirective
	// DepthLevels is textureSampleLevel of a depth texture. Its level is an integer, and the 2024 wgpu takes
	// only a float, so the text without it is no longer WGSL.
	DepthLevels
	Subgroups
	SubgroupMatrices
	// pointerLets is lets that point into shared memory. Every runtime has them.
	pointerLets
	// unmodelledUse is a type or function that the checker doesn't know, so no pass can rely on types.
	unmodelledUse
	// hugeType is a type that is too large for an invocation's own memory.
	hugeType

	// Lowerable is every construct that a shader can lose and stay valid for every runtime. It leaves
	// out Diagnostics, since a shader may be valid only because of its filters.
	Lowerable = (ZeroedMemory - 1) &^ Diagnostics
)

var featureNames = []string{
	"constants", "value-indexing", "overrides", "requirements", "diagnostics", "dead-code", "pointer-parameters",
	"rare-syntax", "swizzle-assignment", "packed-integers", "quantize-to-f16", "atomic-uniform-load",
	"f16-overloads", "subgroup-overloads", "subgroups-in-2d", "linear-indexing", "short-circuit", "compound-order",
	"uniform-layout", "nested-alignment", "split-results", "texture-barrier", "texture-overloads", "f16", "zeroed-memory",
	"loop-variables", "division-by-zero", "signed-remainder", "wide-shifts", "wide-bit-fields", "saturation", "folded-packing",
	"half-packing", "large-tables", "long-loops", "idle-lanes", "subgroups-directive", "depth-levels", "subgroups", "subgroup-matrices",
}

// String lists the features' names.
func (f Features) String() string {
	var names []string
	for i, name := range featureNames {
		if f&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

var extensionFeatures = map[string]Features{
	"f16": Float16, "subgroups": SubgroupsDirective, check.SubgroupMatrixExtension: SubgroupMatrices,
}
