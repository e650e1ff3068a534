//#variant op ADD MUL -> OP_{op}
//#param   WG_SIZE 1
#include "bias.wgsl"
#include "one.wgsl"

struct Params { count: u32, pair: vec3f }

@group(0) @binding(0) var<storage, read_write> values: array<f32>;
@group(0) @binding(1) var<uniform> params: Params;

@compute @workgroup_size(WG_SIZE)
fn main(@builtin(local_invocation_index) i: u32) {
    if i < params.count {
#ifdef OP_MUL
        values[i] = params.pair.x * params.pair.y * ONE + BIAS;
#else
        values[i] = params.pair.x + params.pair.y;
#endif
    }
}
