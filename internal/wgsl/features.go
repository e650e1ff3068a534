package wgsl

import "strings"

// Features is a set of language constructs that some runtimes lack or get wrong.
type Features uint32

// The features. Lower can remove each of them but Subgroups and SubgroupMatrices.
const (
	// Constants is abstract numbers, const, const_assert and whatever else takes constant evaluation.
	Constants Features = 1 << iota
	// ValueIndexing is a run-time index into an array or matrix that is not in memory.
	ValueIndexing
	Overrides
	// Directives is requires, diagnostic, @diagnostic and @must_use.
	Directives
	// DeadCode is statements after a return, break or continue.
	DeadCode
	// PointerParameters is parameters that point into storage, uniform or workgroup memory.
	PointerParameters
	// PointerAccess is p.x and p[i] on a pointer.
	PointerAccess
	SwizzleAssignment
	// PackedIntegers is dot4I8Packed, unpack4xU8 and their kin.
	PackedIntegers
	QuantizeToF16
	// LinearIndexing is global_invocation_index and workgroup_index.
	LinearIndexing
	// ShortCircuit is && or || with an effect on the right.
	ShortCircuit
	// CompoundOrder is x += f() where f has an effect, so that x must be read before the call.
	CompoundOrder
	// UniformLayout is a uniform buffer whose arrays and structs aren't padded to 16 bytes.
	UniformLayout
	Float16
	// SubgroupsDirective is the line "enable subgroups;", which wgpu rejects though it has subgroups.
	SubgroupsDirective
	Subgroups
	SubgroupMatrices

	// Lowerable is every feature that Lower can remove from any shader.
	Lowerable = SubgroupsDirective - 1
)

var featureNames = []string{
	"constants", "value-indexing", "overrides", "directives", "dead-code", "pointer-parameters", "pointer-access",
	"swizzle-assignment", "packed-integers", "quantize-to-f16", "linear-indexing", "short-circuit", "compound-order",
	"uniform-layout", "f16", "subgroups-directive", "subgroups", "subgroup-matrices",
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

// Features are those that the shader has anywhere, so only those need to be asked of a driver.
func (m *Module) Features() Features { return m.has }

// note records that the declaration being checked has a feature.
func (c *checker) note(f Features) {
	c.m.has |= f
	c.current.has |= f
}
