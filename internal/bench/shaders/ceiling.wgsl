// The fastest that a kernel can move memory: a plain copy of 16 bytes a thread.
#include "prewgsl/grid.wgsl"

@group(0) @binding(0) var<uniform> count: u32;
@group(0) @binding(1) var<storage, read> src: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> dst: array<vec4<u32>>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let i = grid_thread(id, groups, 256u);
    if (i < count) {
        dst[i] = src[i];
    }
}
