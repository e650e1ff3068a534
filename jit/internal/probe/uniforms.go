package probe

import (
	"context"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// AvoidUniforms makes a pipeline's uniforms read-only storage on lavapipe, for the reason that
// [wgsl.Lowered.UniformsToStorage] gives. No shader can see that leak, so the driver is known by its limit on loops.
// A pipeline that has no room for more storage buffers stays as it is.
func (r *Results) AvoidUniforms(ctx context.Context, lowered *wgsl.Lowered, desc *driver.PipelineDesc) error {
	var uniforms []*driver.Slot
	buffers, limits := 0, &r.info.Limits
	for _, group := range desc.Groups {
		for i := range group {
			if group[i].Kind.IsBuffer() {
				buffers++
			}
			if group[i].Kind == driver.Uniform {
				uniforms = append(uniforms, &group[i])
			}
		}
	}
	if uniforms == nil || !r.info.Software || buffers > limits.StorageBuffers || limits.StorageAlignment > limits.UniformAlignment {
		return nil
	}
	if isLavapipe, err := r.lacks(ctx, wgsl.LongLoops); err != nil || !isLavapipe {
		return err
	}
	for _, slot := range uniforms {
		slot.Kind = driver.ReadOnly
	}
	lowered.UniformsToStorage()
	desc.Source = lowered.Text
	return nil
}
