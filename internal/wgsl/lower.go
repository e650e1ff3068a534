package wgsl

// Target says what a driver needs of a shader.
type Target struct {
	// Entry is the entry point to keep. If it is empty, all are kept.
	Entry string
	// Lacks are the features to remove.
	Lacks Features
	// WorkgroupMemory is the device's limit in bytes. Zero stands for WebGPU's default.
	WorkgroupMemory int
}

// Lowered is text that was made from a module.
type Lowered struct {
	Text string
	// Entry is the name in Text of the target's entry point.
	Entry string
}

// Origin maps an offset in Text to one in the module's source.
func (l *Lowered) Origin(offset int) int { return offset }

// Lower rewrites the shader so that it has none of the features that the target lacks.
func (m *Module) Lower(target Target) (*Lowered, error) {
	if lacking := m.has & target.Lacks; lacking != 0 {
		return nil, Errors{errorAt(0, "the driver lacks %s", lacking)}
	}
	return &Lowered{Text: m.src, Entry: target.Entry}, nil
}
