//#variant op ADD MUL -> OP_{op}
//#param   WG_SIZE 64
#include "prewgsl/grid.wgsl"

struct Params {
    count: u32,
    by: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> x: array<f32>;

@compute @workgroup_size(WG_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let i = grid_thread(id, groups, WG_SIZE##u);
    if (i < params.count) {
#ifdef OP_ADD
        x[i] += params.by;
#else
        x[i] *= params.by;
#endif
    }
}
