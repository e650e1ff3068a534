package inspect

import (
	"fmt"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/limits"
	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// beyondDefaultLimits warns of what needs more than every WebGPU device offers.
func beyondDefaultLimits(m *wgsl.Module) []problem {
	var warnings []problem
	within := func(offset, value int, what, limitName string, limit int) bool {
		if value > limit {
			warnings = append(warnings, problem{
				start: offset, severity: diag.Warning, kind: diagnostic.OverLimit, subject: limitName,
				message: fmt.Sprintf("%s is %d, above WebGPU's default limit of %d (%s)", what, value, limit, limitName),
			})
		}
		return value <= limit
	}
	defaults := limits.Default()
	for _, e := range m.EntryPoints {
		size := e.WorkgroupSize
		invocations := min(max(size[0], 1)*max(size[1], 1), 1<<31-1) * max(size[2], 1)
		if within(e.Offset, invocations, "the workgroup size of "+e.Name, "maxComputeInvocationsPerWorkgroup", defaults.WorkgroupThreads) {
			within(e.Offset, size[2], "the workgroup's z size in "+e.Name, "maxComputeWorkgroupSizeZ", defaults.WorkgroupSize[2])
		}
		within(e.Offset, e.WorkgroupMemory, "the workgroup memory of "+e.Name+", in bytes,", "maxComputeWorkgroupStorageSize", defaults.WorkgroupMemory)
		count := map[string]int{}
		for _, b := range e.Bindings {
			switch texture := b.Type.Texture(); {
			case texture != nil && texture.Format != "":
				count["storage texture"]++
			case texture != nil:
				count["texture"]++
			case b.Type.Kind == wgsl.Sampler:
				count["sampler"]++
			default:
				count[b.Space]++
			}
		}
		within(e.Offset, count["storage"], "the number of storage buffers in "+e.Name, "maxStorageBuffersPerShaderStage", defaults.StorageBuffers)
		within(e.Offset, count["uniform"], "the number of uniform buffers in "+e.Name, "maxUniformBuffersPerShaderStage", defaults.UniformBuffers)
		within(e.Offset, count["texture"], "the number of sampled textures in "+e.Name, "maxSampledTexturesPerShaderStage", defaults.SampledTextures)
		within(e.Offset, count["storage texture"], "the number of storage textures in "+e.Name, "maxStorageTexturesPerShaderStage", defaults.StorageTextures)
		within(e.Offset, count["sampler"], "the number of samplers in "+e.Name, "maxSamplersPerShaderStage", defaults.Samplers)
	}
	for _, b := range m.Bindings {
		within(b.Offset, b.Group+1, "the number of bind groups that "+b.Name+" needs", "maxBindGroups", defaults.BindGroups)
		within(b.Offset, b.Index+1, "the number of slots that "+b.Name+" needs", "maxBindingsPerBindGroup", limits.DefaultBindingsPerGroup)
		switch what := "the size of " + b.Name + ", in bytes,"; b.Space {
		case "uniform":
			within(b.Offset, b.Type.Size(), what, "maxUniformBufferBindingSize", int(defaults.UniformBindingSize))
		case "storage":
			within(b.Offset, b.Type.Size(), what, "maxStorageBufferBindingSize", int(defaults.StorageBindingSize))
		}
	}
	return warnings
}
