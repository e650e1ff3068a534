package slots

import (
	"errors"
	"fmt"

	"github.com/prewgsl/prewgsl/internal/limits"
	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// LayOut returns a slot for each binding of a compute entry point that is within the limits. It makes the
// first uniform dynamic, so that new parameters need no new bind group.
func LayOut(m *wgsl.Module, entry *wgsl.EntryPoint, l *limits.Limits) ([]driver.Slot, error) {
	if err := checkWorkgroup(l, entry); err != nil {
		return nil, err
	}
	var layout []driver.Slot
	sampling, counts := FindSampling(m, entry), map[string]int{}
	for _, b := range entry.Bindings {
		slot, err := sampling.Of(b)
		if err != nil {
			return nil, ErrorAt(b.Offset, "%s: %v", b.Name, err)
		}
		most, class := limitOf(l, slot.Kind)
		switch counts[class]++; {
		case b.Group >= l.BindGroups:
			return nil, overLimitAt(b.Offset, "%s is in group %d, and the device has %d groups", b.Name, b.Group, l.BindGroups)
		case counts[class] > most:
			return nil, overLimitAt(b.Offset, "%s is over the device's limit of %d %s", b.Name, most, class)
		}
		slot.Dynamic = slot.Kind == driver.Uniform && counts[class] == 1
		layout = append(layout, slot)
	}
	return layout, nil
}

// limitOf returns how many slots of a kind's class a shader may have, and the name of that class.
func limitOf(l *limits.Limits, kind driver.SlotKind) (most int, class string) {
	switch {
	case kind == driver.Uniform:
		return l.UniformBuffers, "uniform buffers"
	case kind.IsBuffer():
		return l.StorageBuffers, "storage buffers"
	case kind.IsSampler():
		return l.Samplers, "samplers"
	case kind == driver.SampledTexture:
		return l.SampledTextures, "sampled textures"
	}
	return l.StorageTextures, "storage textures"
}

// ChooseEntry returns the compute entry point of this name, or the only one if the name is empty.
func ChooseEntry(module *wgsl.Module, name string) (*wgsl.EntryPoint, error) {
	var names []string
	var chosen *wgsl.EntryPoint
	for _, entry := range module.EntryPoints {
		if entry.Stage != "compute" {
			continue
		}
		names = append(names, entry.Name)
		if name == "" || name == entry.Name {
			chosen = entry
		}
	}
	switch {
	case len(names) == 0:
		return nil, ErrorAt(-1, "the shader has no @compute entry point")
	case chosen == nil:
		return nil, ErrorAt(-1, "the shader has no compute entry point %q, only %q", name, names)
	case name == "" && len(names) > 1:
		return nil, ErrorAt(chosen.Offset, "the shader has the entry points %q: choose one", names)
	}
	return chosen, nil
}

func checkWorkgroup(l *limits.Limits, entry *wgsl.EntryPoint) error {
	threads := 1
	for axis, size := range entry.WorkgroupSize {
		if size < 1 {
			return ErrorAt(entry.Offset, "the workgroup size depends on an override that has no value")
		}
		if size > l.WorkgroupSize[axis] {
			return overLimitAt(entry.Offset, "a workgroup size of %v is over the device's limit of %v", entry.WorkgroupSize, l.WorkgroupSize)
		}
		threads *= size
	}
	if threads > l.WorkgroupThreads {
		return overLimitAt(entry.Offset, "%d threads in a workgroup are over the device's limit of %d", threads, l.WorkgroupThreads)
	}
	if entry.WorkgroupMemory > l.WorkgroupMemory {
		return overLimitAt(entry.Offset, "%d bytes of workgroup memory are over the device's limit of %d", entry.WorkgroupMemory, l.WorkgroupMemory)
	}
	return nil
}

// ErrorAt returns an error in a shader, at an offset in its code.
func ErrorAt(offset int, format string, args ...any) error {
	return wgsl.Errors{{Offset: offset, Message: fmt.Sprintf(format, args...)}}
}

func overLimitAt(offset int, format string, args ...any) error {
	return errors.Join(ErrorAt(offset, format, args...), driver.ErrOverLimit)
}
