// Finds the first of the greatest keys in each segment of each line. It stores the index or, if
// there is a further pass, the entry. That pass reads those entries' keys as a line of its own.
//
//#variant from   F32 F16 BF16 I32 I16 -> IN0_TYPE={from}
//#variant load   VECTOR GATHER        -> LOAD={load}
//#variant order  ALONG ACROSS         -> ORDER={order}
//#variant source ELEMENTS ENTRIES     -> SOURCE={source}
//#variant result INDICES ENTRIES      -> RESULT={result}
//#exclude source == ENTRIES && (from != I32 || load == VECTOR)
//#param   WG_SIZE 256
//#param   TEAM 64
#define AT_ONCE 4u
#if LOAD == VECTOR
#define SPACING 1
#define QUAD_AT(MEMBER) (MEMBER * 4u)
#else
#define SPACING TEAM
#define QUAD_AT(MEMBER) MEMBER
#endif
#include "include/lines.wgsl"
#include "include/keys.wgsl"

@group(0) @binding(1) var<storage, read_write> dst: array<u32>;

var<workgroup> bests: array<vec2<u32>, WG_SIZE>;

fn best_of(task: Task, first: u32, step: u32, count: u32) -> vec2<u32> {
    var best = NO_ENTRY;
    for (var i = 0u; i < count; i++) {
        let other = bests[slot_of(task, first + i * step)];
        best = select(best, other, precedes(other, best));
    }
    return best;
}

@compute @workgroup_size(WG_SIZE)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) index: u32,
) {
    let task = find_task(grid_group(group, groups), index);
    // No key is less than this one, so it stands unless a greater one comes.
    var best = vec2(0u, task.start);
    for (var first = task.start + QUAD_AT(task.member); first < task.end; first += AT_ONCE * 4u * TEAM##u) {
#for T in 0..AT_ONCE
        let k##T = first + T##u * 4u * TEAM##u;
        let bits##T = fetch0(task.place.y, k##T, task.end);
#endfor
#for T in 0..AT_ONCE
        let keys##T = KEYS_OF(unpack0(bits##T, task.place.y, k##T), window.flip);
#for LANE in 0..4
        {
            let at = k##T + LANE##u * SPACING##u;
            best = select(best, vec2(keys##T[LANE], at), keys##T[LANE] > best.x && at < task.end);
        }
#endfor
#endfor
    }

    // Two rounds: a few leaders take the best of their shares, and the first takes the best of theirs.
#define LEADERS ((TEAM##u + 15u) / 16u)
    bests[slot_of(task, task.member)] = best;
    workgroupBarrier();
    if (task.member < LEADERS) {
        bests[slot_of(task, task.member)] = best_of(task, task.member, LEADERS, TEAM##u / LEADERS);
    }
    workgroupBarrier();
    if (task.member == 0u && task.is_wanted) {
        best = best_of(task, 0u, 1u, LEADERS);
#if SOURCE == ENTRIES
        let found = in0[task.place.y + 2u * best.y + 1u];
#else
        let found = window.first_index + best.y;
#endif
#if RESULT == ENTRIES
        dst[task.place.x + 2u * task.segment] = best.x;
        dst[task.place.x + 2u * task.segment + 1u] = found;
#else
        dst[task.place.x] = found;
#endif
    }
}
