// Merges the parts that the stretches of a context gave, params.slices of them for each row, which lie
// together in in0. Axis 0 runs along a head, and the rest over the rows.
//
// A workgroup takes TEAM quads of one row. Its teams share the parts out, AT_ONCE each at a time, so
// that all the loads for a usual row wait together.
//
//#variant to F32 F16 BF16 -> DST_TYPE={to}
//#param   VALUE_DIM 64
#define TEAM 16u
#define TEAMS 8u
#define ROWS 1
#define AT_ONCE 5u
#include "prewgsl/grid.wgsl"
#include "space.wgsl"
#include "include/teams.wgsl"

@group(0) @binding(1) var<storage, read_write> dst: array<QUAD_OF(DST_TYPE)>;
@group(0) @binding(2) var<storage, read> in0: array<vec4<f32>>;

@compute @workgroup_size(TEAMS * TEAM)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
) {
    var rest = grid_group(group, groups);
    if (rest >= params.count) {
        return;
    }
    let team = local / TEAM;
    let quad = take(&rest, divide_up(VALUE_QUADS, TEAM)) * TEAM + local % TEAM;
    let place = locate(rest, 1u) / 4u;

    var own_peak = LOWEST_PEAK;
    var own_total = 0.0;
    var own_sum = vec4(0.0);
    for (var first = team; first < params.slices; first += TEAMS * AT_ONCE) {
        var raised = own_peak;
#for T in 0..AT_ONCE
        let part##T = place.y + min(first + T##u * TEAMS, params.slices - 1u) * PART_QUADS;
        let sum##T = in0[part##T + min(quad, VALUE_QUADS)];
        let peak_and_total##T = in0[part##T + VALUE_QUADS];
        raised = max(raised, peak_and_total##T.x);
#endfor
        let fade = exp2(own_peak - raised);
        own_peak = raised;
        own_total *= fade;
        own_sum *= fade;
#for T in 0..AT_ONCE
        let weight##T = select(0.0, exp2(peak_and_total##T.x - raised), first + T##u * TEAMS < params.slices);
        own_total += weight##T * peak_and_total##T.y;
        own_sum += weight##T * sum##T;
#endfor
    }
    publish(0u, team, local % TEAM, Part(own_sum, own_peak, own_total));
    workgroupBarrier();
    if (team == 0u && quad < VALUE_QUADS) {
        dst[place.x + quad] = ENCODE(DST_TYPE)(average(merge_teams(0u, local)));
    }
}
