// Lists the positions of the tokens, which are the last of a context. One that would come before
// the first wraps around. Like one past the cache, it is then out of range for a store of rows.
#include "prewgsl/grid.wgsl"

struct Params { length: u32, most: u32, tokens: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let token = grid_thread(id, groups, 64u);
    if (token < params.tokens) {
        dst[token] = min(params.length, params.most) - params.tokens + token;
    }
}
