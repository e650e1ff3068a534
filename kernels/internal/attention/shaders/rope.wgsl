// Rotary position embedding. Axis 0 runs along a head, and the rest over the heads and tokens.
// A thread turns one quad. In place, a workgroup takes whole heads and loads them before it stores any.
//
// The third address is that of a token's position in in1 or, with COUNTED positions, the token's number.
//
//#variant pairing   ADJACENT HALVES RAGGED_HALVES -> PAIRING={pairing}
//#variant from      F32 F16 BF16                  -> IN0_TYPE={from}
//#variant to        F32 F16 BF16                  -> DST_TYPE={to}
//#variant positions COUNTED LISTED                -> POSITIONS={positions}
//#variant alias     (APART) IN_PLACE              -> {alias}
//#exclude alias == IN_PLACE && from != to
#define WG_SIZE 128
#define ROTATED_DIMS rope.dims
#include "prewgsl/grid.wgsl"
#include "space.wgsl"
#include "packing.wgsl"
#include "include/rotary.wgsl"

// The first position is the sum of three, since a variable of either type may have a part in it.
struct Rope { dims: u32, group_quads: u32, start: i32, signed_start: i32, unsigned_start: u32 }

@group(0) @binding(8) var<uniform> rope: Rope;
@group(0) @binding(1) var<storage, read_write> dst: array<QUAD_OF(DST_TYPE)>;
#ifdef IN_PLACE
#define SOURCE dst
#else
#define SOURCE in0
@group(0) @binding(2) var<storage, read> in0: array<QUAD_OF(IN0_TYPE)>;
#endif
#if POSITIONS == LISTED
@group(0) @binding(3) var<storage, read> in1: array<i32>;
#endif

fn load(row: u32, k: u32) -> vec4<f32> { return DECODE(IN0_TYPE)(SOURCE[(row + k) / 4u]); }

@compute @workgroup_size(WG_SIZE)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
) {
    let item = grid_group(group, groups) * rope.group_quads + local;
    var rest = min(item, params.count - 1u);
    let k = take(&rest, AXIS_SIZE(0) / 4u) * 4u;
    let place = locate(rest, 1u);
#if POSITIONS == LISTED
    let position = in1[place.z];
#else
    let position = rope.start + rope.signed_start + bitcast<i32>(rope.unsigned_start + place.z);
#endif
    let is_wanted = local < rope.group_quads && item < params.count;
    var turned: vec4<f32>;
    if (is_wanted) {
        let own = load(place.y, k);
        turned = rotate(own, PARTNERS(load, place.y, k, own), k, position);
    }
#ifdef IN_PLACE
    storageBarrier();
#endif
    if (is_wanted) {
        dst[(place.x + k) / 4u] = ENCODE(DST_TYPE)(turned);
    }
}
