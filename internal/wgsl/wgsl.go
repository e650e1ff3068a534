// Package wgsl is the entrance to a compiler front end for the WebGPU Shading Language. It has what
// a program needs to check a shader, reflect on it and lower it.
//
// The stages are packages below it, and each imports only those before it: syntax parses, types
// describes and lays out values, constant evaluates them, check applies WGSL's rules, uniformity
// proves that invocations act together where they must, and lower writes new text. A tool
// that works on the tree itself imports those.
package wgsl

import (
	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/lower"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/types"
	"github.com/prewgsl/prewgsl/internal/wgsl/uniformity"
)

// Parse parses a shader and applies all of WGSL's rules to it. Its error is an Errors.
func Parse(src string) (*Module, error) { return parseIn(new(check.Memory), src) }

// Borrow is Parse for a caller that needs the module only briefly, and is faster since it reuses memory.
// It passes a valid module to use, which must keep nothing of it but strings, numbers, errors and lowered text.
func Borrow(src string, use func(*Module)) error {
	memory := check.BorrowMemory()
	defer memory.Release()
	m, err := parseIn(memory, src)
	if err == nil {
		use(m)
	}
	return err
}

func parseIn(memory *check.Memory, src string) (*Module, error) {
	file, err := memory.Trees.Parse(src)
	if file == nil {
		return nil, err
	}
	checked, errs := checkIn(memory, file)
	if errs != nil {
		return nil, errs
	}
	return lower.New(checked), nil
}

// Check applies all of WGSL's rules to a parsed shader, uniformity included. It returns a module even
// with errors, so that an editor can ask about the parts that were understood.
func Check(file *syntax.File) (*check.Module, Errors) { return checkIn(new(check.Memory), file) }

func checkIn(memory *check.Memory, file *syntax.File) (*check.Module, Errors) {
	m, errs := memory.Check(file, check.Options{})
	for _, finding := range uniformity.Analyze(m) {
		if finding.Severity == SeverityError {
			errs = append(errs, finding)
		} else {
			m.Warnings = append(m.Warnings, finding)
		}
	}
	errs.Sort()
	m.Warnings.Sort()
	return m, errs
}

// Lacking is the feature that an error is about, if the target lacks it and Lower can't remove it.
func Lacking(err *Error) Features { return lower.Lacking(err) }

type (
	// Error is one mistake in a shader.
	Error = syntax.Error
	// Errors are the mistakes in one shader, in the order of the source.
	Errors = syntax.Errors
	// Note points at another part of the source that explains an Error.
	Note = syntax.Note
	// Type is a WGSL type, with its layout in memory.
	Type = types.Type
	// Kind is the sort of a type.
	Kind = types.Kind
	// Field is a member of a struct.
	Field = types.Field
	// TextureInfo describes a texture type in WebGPU's words.
	TextureInfo = types.TextureInfo
	// EntryPoint is a function that a pipeline can start from.
	EntryPoint = check.EntryPoint
	// Port is an input or output of an entry point.
	Port = check.Port
	// Binding is a resource variable.
	Binding = check.Binding
	// Override is a constant that the maker of a pipeline can set.
	Override = check.Override
	// Module is a valid shader, which is safe for concurrent use.
	Module = lower.Module
	// Features is a set of constructs that some runtimes lack or get wrong.
	Features = lower.Features
	// Target says what a driver needs of a shader.
	Target = lower.Target
	// Lowered is text that was made from a module.
	Lowered = lower.Lowered
)

// These are the severities of an Error.
const (
	SeverityError   = syntax.SeverityError
	SeverityWarning = syntax.SeverityWarning
	SeverityInfo    = syntax.SeverityInfo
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
	TextureOverloads   = lower.TextureOverloads
	DepthLevels        = lower.DepthLevels
	Float16            = lower.Float16
	ZeroedMemory       = lower.ZeroedMemory
	LoopVariables      = lower.LoopVariables
	DivisionByZero     = lower.DivisionByZero
	SignedRemainder    = lower.SignedRemainder
	WideShifts         = lower.WideShifts
	WideBitFields      = lower.WideBitFields
	Saturation         = lower.Saturation
	FoldedPacking      = lower.FoldedPacking
	HalfPacking        = lower.HalfPacking
	LargeTables        = lower.LargeTables
	LongLoops          = lower.LongLoops
	IdleLanes          = lower.IdleLanes
	SubgroupsDirective = lower.SubgroupsDirective
	Subgroups          = lower.Subgroups
	SubgroupMatrices   = lower.SubgroupMatrices
	Lowerable          = lower.Lowerable
)
