// Rounds the rows of in0 to f16 for matmul_matrix.wgsl, a workgroup to a row. Each row is first
// scaled by a power of two that brings its largest finite value just under the largest f16.
// The 16-byte chunk after the row's values starts with the power that undoes this, as an i32.
//
//#variant from F32 F16 BF16 Q8_0 Q4_0 Q4_K Q6_K -> IN0_TYPE={from}
//#variant load VECTOR GATHER                    -> LOAD={load}
//#exclude load == GATHER && from != F32 && from != F16 && from != BF16
#define INPUTS 1
#define WG_SIZE 256u
#include "prewgsl/grid.wgsl"
#include "quads.wgsl"

@group(0) @binding(1) var<storage, read_write> dst: array<vec4<u32>>;

const INFINITE = 255u;
// The exponent of 2^14, as an f32 has it.
const TOP = 141u;

var<workgroup> largest: atomic<u32>;

fn finite_exponents(values: vec4<f32>) -> vec4<u32> {
    let exponents = (bitcast<vec4<u32>>(values) >> vec4(23u)) & vec4(INFINITE);
    return select(exponents, vec4(0u), exponents == vec4(INFINITE));
}

@compute @workgroup_size(WG_SIZE)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let row = grid_group(group, groups);
    if (row >= params.count) {
        return;
    }
    let place = locate(row, 1u);
    let length = AXIS_SIZE(0);

#if IN0_TYPE == F16
    let exponent = TOP;
#else
    if (thread == 0u) {
        // With a lower exponent, the scale would overflow.
        atomicStore(&largest, TOP - 126u);
    }
    workgroupBarrier();
#if IS_QUANTIZED(IN0_TYPE)
    const BLOCK = BLOCK_LENGTH(IN0_TYPE)##u;
    var seen = vec4(0u);
    for (var block = place.y / BLOCK + thread; block < (place.y + length) / BLOCK; block += WG_SIZE) {
        seen = max(seen, finite_exponents(vec4(bound0(block))));
    }
#else
    var seen = vec4(0u);
    for (var k = thread * 8u; k < length; k += WG_SIZE * 8u) {
        seen = max(seen, max(finite_exponents(load0(place.y, k, length)), finite_exponents(load0(place.y, k + 4u, length))));
    }
#endif
    atomicMax(&largest, max(max(seen.x, seen.y), max(seen.z, seen.w)));
    workgroupBarrier();
    let exponent = atomicLoad(&largest);
#endif

    let scale = bitcast<f32>((127u + TOP - exponent) << 23u);
    for (var k = thread * 8u; k < length; k += WG_SIZE * 8u) {
        let low = load0(place.y, k, length) * scale;
        let high = load0(place.y, k + 4u, length) * scale;
        dst[(place.x + k) / 8u] = vec4(pack2x16float(low.xy), pack2x16float(low.zw), pack2x16float(high.xy), pack2x16float(high.zw));
    }
    if (thread == 0u) {
        dst[place.x / 8u + divide_up(length, 8u)] = vec4(exponent - TOP);
    }
}
