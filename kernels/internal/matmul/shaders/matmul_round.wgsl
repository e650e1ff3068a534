// Rounds the rows of in0 to f16 for matmul_matrix.wgsl, a workgroup to a row. The 16-byte chunk after
// a row's values starts with the power of two that undoes its scale, as an i32.
//
//#variant from F32 F16 BF16 Q8_0 Q4_0 Q4_K Q6_K -> IN0_TYPE={from}
//#variant load VECTOR GATHER                    -> LOAD={load}
//#exclude load == GATHER && from != F32 && from != F16 && from != BF16
#define INPUTS 1
#define WG_SIZE 256u
#include "prewgsl/grid.wgsl"
#include "quads.wgsl"
#include "halves.wgsl"

@group(0) @binding(1) var<storage, read_write> dst: array<vec4<u32>>;

var<workgroup> largest: atomic<u32>;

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
        atomicStore(&largest, LEAST_EXPONENT);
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

    let scale = scale_to_top(exponent);
    for (var k = thread * 8u; k < length; k += WG_SIZE * 8u) {
        let low = load0(place.y, k, length) * scale;
        let high = load0(place.y, k + 4u, length) * scale;
        dst[(place.x + k) / 8u] = pack_halves(low, high);
    }
    if (thread == 0u) {
        dst[place.x / 8u + divide_up(length, 8u)] = vec4(exponent - TOP);
    }
}
