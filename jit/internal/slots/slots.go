// Package slots works out from a shader what WebGPU needs in a bind group layout, and holds an entry point
// to a device's limits.
package slots

import (
	"errors"
	"slices"

	"github.com/prewgsl/prewgsl/internal/texel"
	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/internal/wgsl/check"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// Sampling says how some entry points pair textures with samplers, which their types leave open.
// It has each texture that meets a sampler, and each sampler that meets a texture which can't be filtered.
type Sampling map[*wgsl.Binding]bool

// FindSampling looks at all the code that the entry points reach.
func FindSampling(m *wgsl.Module, entries ...*wgsl.EntryPoint) Sampling {
	var roots []*check.Symbol
	for _, e := range entries {
		if slices.ContainsFunc(e.Bindings, func(b *wgsl.Binding) bool { return b.Type.Kind == wgsl.Sampler }) {
			roots = append(roots, e.Symbol)
		}
	}
	f := finder{Module: m.Module, sources: map[*check.Symbol][]*check.Symbol{}}
	for _, s := range check.Reachable(roots...) {
		s.Decl.Walk(f.visit)
	}
	found, seen := Sampling{}, map[*check.Symbol]bool{}
	for len(f.marked) > 0 {
		s := f.marked[0]
		if f.marked = f.marked[1:]; s == nil || seen[s] {
			continue
		}
		seen[s], f.marked = true, append(f.marked, f.sources[s]...)
		if s.Global != nil {
			found[s.Binding] = true
		}
	}
	return found
}

type finder struct {
	*check.Module
	// sources has what each parameter and let is given, and marked the names whose bindings belong in the result.
	sources map[*check.Symbol][]*check.Symbol
	marked  []*check.Symbol
}

func (f *finder) is(n *syntax.Node, kind wgsl.Kind) bool {
	return f.TypeOf(n) != nil && f.TypeOf(n).Kind == kind
}

func (f *finder) named(n *syntax.Node) *check.Symbol { return f.SymbolOf(n.WithoutParens()) }

func (f *finder) visit(n *syntax.Node) bool {
	give := func(to *check.Symbol, value *syntax.Node) {
		if value != nil && (f.is(value, wgsl.Texture) || f.is(value, wgsl.Sampler)) {
			f.sources[to] = append(f.sources[to], f.named(value))
		}
	}
	switch {
	case n.Kind == syntax.ValueDecl && f.SymbolOf(n).Kind == check.LetSymbol:
		give(f.SymbolOf(n), n.Child(syntax.DeclaredName).Next)
	case f.FunctionOf(n) != nil:
		arg := n.Second()
		for _, parameter := range f.FunctionOf(n).Parameters {
			give(parameter, arg)
			arg = arg.Next
		}
	case f.BuiltinOf(n) != nil:
		for arg := range n.Second().Onwards() {
			if arg.Next == nil || !f.is(arg, wgsl.Texture) || !f.is(arg.Next, wgsl.Sampler) {
				continue
			}
			if f.marked = append(f.marked, f.named(arg)); f.TypeOf(arg).Texture().SampleType != "float" {
				f.marked = append(f.marked, f.named(arg.Next))
			}
		}
	}
	return true
}

var storageKinds = map[string]driver.SlotKind{
	"write-only": driver.WriteOnlyTexture, "read-only": driver.ReadOnlyTexture, "read-write": driver.ReadWriteTexture,
}

// Of returns the slot that takes the most kinds of resource for a binding. It is not dynamic.
func (s Sampling) Of(b *wgsl.Binding) (slot driver.Slot, err error) {
	slot.Binding = uint32(b.Index)
	switch texture := b.Type.Texture(); {
	case b.Space == "uniform":
		slot.Kind = driver.Uniform
	case b.Space == "storage" && b.Writable:
		slot.Kind = driver.ReadWrite
	case b.Space == "storage":
		slot.Kind = driver.ReadOnly
	case b.Type.IsComparisonSampler():
		slot.Kind = driver.ComparisonSampler
	case b.Type.Kind == wgsl.Sampler && s[b]:
		slot.Kind = driver.NonFilteringSampler
	case b.Type.Kind == wgsl.Sampler:
		slot.Kind = driver.FilteringSampler
	case texture == nil:
		err = errors.New("its type comes from an extension of WGSL, and can't be bound")
	case texture.External:
		err = errors.New("an external texture is a video frame of a web page, and can't be bound: declare a texture_2d<f32>")
	default:
		slot.Dimension = driver.Dimension(slices.Index(driver.DimensionNames, texture.Dimension))
		if texture.Format != "" {
			slot.Kind = storageKinds[texture.Access]
			slot.Format, err = texel.Lookup(texture.Format)
			break
		}
		slot.Kind, slot.Multisampled = driver.SampledTexture, texture.Multisampled
		slot.SampleType = driver.SampleType(slices.Index(driver.SampleTypeNames, texture.SampleType))
		if slot.SampleType == driver.Filterable && !s[b] {
			slot.SampleType = driver.Unfilterable
		}
	}
	return slot, err
}
