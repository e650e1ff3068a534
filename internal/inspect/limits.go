package inspect

import (
	"fmt"

	"github.com/prewgsl/prewgsl/internal/wgsl"
)

// beyondDefaultLimits warns of what needs more than every WebGPU device offers.
func beyondDefaultLimits(m *wgsl.Module) wgsl.Errors {
	var warnings wgsl.Errors
	within := func(offset, value int, what, limitName string, limit int) bool {
		if value > limit {
			message := fmt.Sprintf("%s is %d, above WebGPU's default limit of %d (%s)", what, value, limit, limitName)
			warnings = append(warnings, &wgsl.Error{Offset: offset, Message: message})
		}
		return value <= limit
	}
	for _, e := range m.EntryPoints {
		size := e.WorkgroupSize
		invocations := min(max(size[0], 1)*max(size[1], 1), 1<<31-1) * max(size[2], 1)
		if within(e.Offset, invocations, "the workgroup size of "+e.Name, "maxComputeInvocationsPerWorkgroup", 256) {
			within(e.Offset, size[2], "the workgroup's z size in "+e.Name, "maxComputeWorkgroupSizeZ", 64)
		}
		within(e.Offset, e.WorkgroupMemory, "the workgroup memory of "+e.Name+", in bytes,", "maxComputeWorkgroupStorageSize", 16384)
		count := map[string]int{}
		for _, b := range e.Bindings {
			count[b.Space]++
		}
		within(e.Offset, count["storage"], "the number of storage buffers in "+e.Name, "maxStorageBuffersPerShaderStage", 8)
		within(e.Offset, count["uniform"], "the number of uniform buffers in "+e.Name, "maxUniformBuffersPerShaderStage", 12)
	}
	for _, b := range m.Bindings {
		within(b.Offset, b.Group+1, "the number of bind groups that "+b.Name+" needs", "maxBindGroups", 4)
		within(b.Offset, b.Index+1, "the number of slots that "+b.Name+" needs", "maxBindingsPerBindGroup", 1000)
		switch what := "the size of " + b.Name + ", in bytes,"; b.Space {
		case "uniform":
			within(b.Offset, b.Type.Size(), what, "maxUniformBufferBindingSize", 64<<10)
		case "storage":
			within(b.Offset, b.Type.Size(), what, "maxStorageBufferBindingSize", 128<<20)
		}
	}
	return warnings
}
