package jit

import (
	"github.com/prewgsl/prewgsl/internal/limits"
	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/fault"
	"github.com/prewgsl/prewgsl/jit/internal/pack"
	"github.com/prewgsl/prewgsl/jit/internal/slots"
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
}

// layOut gives the pipeline a slot for each of its used bindings. It makes the first uniform dynamic, so
// that new parameters need no new bind group.
func (p *pipeline) layOut(module *wgsl.Module, entry *wgsl.EntryPoint, l *Limits) (err error) {
	sampling, counts := slots.FindSampling(module, entry), map[string]int{}
	for i, binding := range entry.Bindings {
		s := slot{Binding: binding, described: p.used[i]}
		if s.desc, err = sampling.Of(binding); err != nil {
			return errorAt(s.Offset, "%s: %v", s.Name, err)
		}
		most, class := slots.Limit((*limits.Limits)(l), s.desc.Kind)
		counts[class]++
		switch {
		case s.Group >= l.BindGroups:
			return overLimitAt(s.Offset, "%s is in group %d, and the device has %d groups", s.Name, s.Group, l.BindGroups)
		case counts[class] > most:
			return overLimitAt(s.Offset, "%s is over the device's limit of %d %s", s.Name, most, class)
		case s.desc.Kind.IsBuffer():
			s.desc.Dynamic = s.desc.Kind == driver.Uniform && counts[class] == 1
			s.minSize, s.layout = int64(s.Type.Size()), pack.NewLayout(s.Type, varTypes)
		}
		s.noteUse(entry)
		p.slots, p.groupCount = append(p.slots, s), max(p.groupCount, s.Group+1)
	}
	return nil
}

// noteUse records whether the entry point loads from the slot and stores to it. A buffer's declared access
// says too little, since views of one buffer must all be read_write.
func (s *slot) noteUse(entry *wgsl.EntryPoint) {
	loads, stores := entry.Access(s.Binding)
	if !s.desc.Kind.IsBuffer() {
		loads = s.desc.Kind != driver.WriteOnlyTexture
	}
	if loads {
		s.use |= fault.Load
	}
	if stores {
		s.use |= fault.Store
	}
}

func (p *pipeline) groups() [][]driver.Slot {
	groups := make([][]driver.Slot, p.groupCount)
	for _, s := range p.slots {
		groups[s.Group] = append(groups[s.Group], s.desc)
	}
	return groups
}
