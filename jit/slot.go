package jit

import (
	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/fault"
	"github.com/prewgsl/prewgsl/jit/internal/pack"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

// slot is a binding that a pipeline's entry point uses.
type slot struct {
	*wgsl.Binding
	described *reflection.Binding
	desc      driver.Slot
	use       fault.Use
	// A buffer has these two.
	minSize int64
	layout  *pack.Layout
	// explain is set for a hidden flag, which has no Type.
	explain func(k *Kernel, value uint32) error
	// isCheck marks a binding of checked mode, which is filled in at each submit.
	isCheck bool
}

// addSlots gives the pipeline a slot for each of its used bindings.
func (p *pipeline) addSlots(entry *wgsl.EntryPoint, layout []driver.Slot) {
	for i, binding := range entry.Bindings {
		s := slot{Binding: binding, described: p.used[i], desc: layout[i]}
		// A buffer's declared access says too little, since views of one buffer must all be read_write.
		loads, stores := entry.Access(binding)
		if s.desc.Kind.IsBuffer() {
			s.minSize, s.layout = int64(s.Type.Size()), pack.NewLayout(s.Type, varTypes)
		} else {
			loads = s.desc.Kind != driver.WriteOnlyTexture
		}
		if loads {
			s.use |= fault.Load
		}
		if stores {
			s.use |= fault.Store
		}
		p.slots, p.groupCount = append(p.slots, s), max(p.groupCount, s.Group+1)
	}
}

func (p *pipeline) groups() [][]driver.Slot {
	groups := make([][]driver.Slot, p.groupCount)
	for _, s := range p.slots {
		groups[s.Group] = append(groups[s.Group], s.desc)
	}
	return groups
}
