package fused

import (
	"slices"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels/internal/formats"
	"github.com/prewgsl/prewgsl/kernels/internal/layout"
)

// binding is all that a kernel uses of one buffer. WebGPU lets no two writable bindings overlap.
type binding struct {
	buffer     *jit.Buffer
	start, end int64
	// aligned is where the bound range starts.
	aligned   int64
	quantized formats.Type
}

// bindings returns false if the device can't bind what the kernel uses.
func (k *Kernel) bindings(limits *jit.Limits) (bindings []binding, ok bool) {
	views, others := k.usedViews(), 0
	if k.Host != nil {
		others = len(k.Host.Inputs)
		views = slices.DeleteFunc(views, func(v *View) bool { return v == &k.X || v == k.Parts[0].weights()[0] })
	}
	for _, v := range views {
		offset, size := v.Extent()
		next := binding{buffer: v.Buffer, start: offset, end: offset + size}
		if v.Type.Quantized() {
			next.quantized = v.Type
		}
		i := slices.IndexFunc(bindings, func(b binding) bool { return b.buffer == v.Buffer })
		if i < 0 {
			bindings = append(bindings, next)
			continue
		}
		b := &bindings[i]
		if b.start, b.end = min(b.start, next.start), max(b.end, next.end); b.quantized != next.quantized {
			return nil, false
		}
	}
	for i := range bindings {
		b := &bindings[i]
		var size int64
		if b.aligned, size = limits.Align(b.start, b.end-b.start); size > min(limits.StorageBindingSize, layout.MaxBindingSize) {
			return nil, false
		}
	}
	if scatter := k.scatter(); scatter != nil {
		// There is one flag, so every row that is stored must be in range or none.
		others++
		for _, s := range k.Statements() {
			if s.Row.Buffer != nil && (s.Row != scatter.Row || s.Dst.Along.Size != scatter.Dst.Along.Size) {
				return nil, false
			}
		}
	}
	return bindings, len(bindings)+others <= limits.StorageBuffers
}

// usedViews returns those that are loaded or stored.
func (k *Kernel) usedViews() (views []*View) {
	for _, r := range k.reads() {
		if source, _ := k.source(r.view, r.op, r.from); source == nil && r.view.Buffer != nil {
			views = append(views, r.view)
		}
	}
	for _, s := range k.Statements() {
		if s.IsKept {
			views = append(views, &s.Dst)
		}
	}
	return views
}

// scatter returns a statement that stores a row of a table, or nil.
func (k *Kernel) scatter() *Statement {
	for _, s := range k.Statements() {
		if s.Row.Buffer != nil {
			return s
		}
	}
	return nil
}

// origin returns the address in its buffer of a type's element 0 in the binding. That of a quantized
// type lies lead chunks into the binding.
func (b *binding) origin(typ formats.Type) int {
	if typ.Quantized() {
		return int(b.start) / typ.Format().BlockBytes * typ.BlockLength()
	}
	return int(b.aligned) / typ.Bytes(1)
}

func (b *binding) lead() int { return int(b.start-b.aligned) / layout.ChunkBytes }
