// Package wgsl is the entrance to a compiler front end for the WebGPU Shading Language. It has what
// a program needs to check a shader, reflect on it and lower it.
//
// The stages are packages below it, and each imports only those before it: syntax parses, types
// describes and lays out values, constant evaluates them, check applies WGSL's rules, and lower writes
// new text. A tool that works on the tree itself imports those.
package wgsl

import (
	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/lower"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
)

// Parse parses, resolves and type-checks a shader. Its error is an Errors.
func Parse(src string) (*Module, error) {
	checked, err := check.Parse(src, check.Options{})
	if err != nil {
		return nil, err
	}
	return lower.New(checked), nil
}

// Lacking is the feature that an error is about, if the target lacks it and Lower can't remove it.
func Lacking(err *Error) Features { return lower.Lacking(err) }

// Each of these types is documented in the package that declares it.
type (
	Error       = syntax.Error
	Errors      = syntax.Errors
	Type        = types.Type
	Kind        = types.Kind
	Field       = types.Field
	TextureInfo = types.TextureInfo
	EntryPoint  = check.EntryPoint
	Port        = check.Port
	Binding     = check.Binding
	Override    = check.Override
	Module      = lower.Module
	Features    = lower.Features
	Target      = lower.Target
	Lowered     = lower.Lowered
)

// These are the kinds of type.
const (
	Unknown        = types.Unknown
	I32            = types.I32
	U32            = types.U32
	F32            = types.F32
	F16            = types.F16
	Bool           = types.Bool
	Vector         = types.Vector
	Matrix         = types.Matrix
	Array          = types.Array
	Struct         = types.Struct
	Atomic         = types.Atomic
	Pointer        = types.Pointer
	Sampler        = types.Sampler
	Texture        = types.Texture
	SubgroupMatrix = types.SubgroupMatrix
)

// These are the features, and sets of them, that callers ask about by name.
const (
	Constants          = lower.Constants
	ValueIndexing      = lower.ValueIndexing
	Overrides          = lower.Overrides
	Requirements       = lower.Requirements
	Diagnostics        = lower.Diagnostics
	DeadCode           = lower.DeadCode
	PointerParameters  = lower.PointerParameters
	RareSyntax         = lower.RareSyntax
	SwizzleAssignment  = lower.SwizzleAssignment
	PackedIntegers     = lower.PackedIntegers
	QuantizeToF16      = lower.QuantizeToF16
	AtomicUniformLoad  = lower.AtomicUniformLoad
	F16Overloads       = lower.F16Overloads
	SubgroupOverloads  = lower.SubgroupOverloads
	SubgroupsIn2D      = lower.SubgroupsIn2D
	LinearIndexing     = lower.LinearIndexing
	ShortCircuit       = lower.ShortCircuit
	CompoundOrder      = lower.CompoundOrder
	UniformLayout      = lower.UniformLayout
	NestedAlignment    = lower.NestedAlignment
	SplitResults       = lower.SplitResults
	TextureBarrier     = lower.TextureBarrier
	Float16            = lower.Float16
	ZeroedMemory       = lower.ZeroedMemory
	LoopVariables      = lower.LoopVariables
	DivisionByZero     = lower.DivisionByZero
	SignedRemainder    = lower.SignedRemainder
	WideShifts         = lower.WideShifts
	WideBitFields      = lower.WideBitFields
	Saturation         = lower.Saturation
	FoldedPacking      = lower.FoldedPacking
	LargeTables        = lower.LargeTables
	LongLoops          = lower.LongLoops
	IdleLanes          = lower.IdleLanes
	SubgroupsDirective = lower.SubgroupsDirective
	Subgroups          = lower.Subgroups
	SubgroupMatrices   = lower.SubgroupMatrices
	Lowerable          = lower.Lowerable
)
