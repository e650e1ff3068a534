// Stores the first window.kept entries of each segment of each line, in order. A segment has eight
// elements for each thread of a team, or fewer.
//
// This is a bitonic sort that stops at runs of RUN entries, the power of two that holds those to be kept.
// From there on, each merge of two runs keeps only its better half, so the work halves each time.
//
//#variant from   F32 F16 BF16 I32 I16 -> IN0_TYPE={from}
//#variant order  ALONG ACROSS         -> ORDER={order}
//#variant source ELEMENTS ENTRIES     -> SOURCE={source}
//#variant of     FLOATS INTEGERS      -> OF_{of}
//#exclude source == ENTRIES && from != I32
//#param   WG_SIZE 256
//#param   TEAM 64
//#param   RUN 32
#define LOAD GATHER
#define SPACING TEAM
#include "include/lines.wgsl"
#include "include/keys.wgsl"

#define LENGTH (8u * TEAM##u)

@group(0) @binding(1) var<storage, read_write> dst: array<vec2<u32>>;

var<workgroup> entries: array<vec2<u32>, 8u * WG_SIZE##u>;

fn slot_in(task: Task, at: u32) -> u32 {
#if ORDER == ALONG
    return task.team * LENGTH + at;
#else
    return slot_of(task, at);
#endif
}

fn put_in_order(task: Task, first: u32, second: u32) {
    let a = entries[slot_in(task, first)];
    let b = entries[slot_in(task, second)];
    if (precedes(b, a)) {
        entries[slot_in(task, first)] = b;
        entries[slot_in(task, second)] = a;
    }
}

// Numbers the indices that have a zero at the given bit.
fn with_zero_at(number: u32, bit: u32) -> u32 { return number + (number & ~(bit - 1u)); }

@compute @workgroup_size(WG_SIZE)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) index: u32,
) {
    let task = find_task(grid_group(group, groups), index);
#for T in 0..2
    {
        let first = task.member + T##u * 4u * TEAM##u;
        let k = vec4(task.start + first) + vec4(0u, 1u, 2u, 3u) * TEAM##u;
        let values = load0(task.place.y, k.x, task.end);
#if SOURCE == ENTRIES
        let keys = bitcast<vec4<u32>>(values);
        let indices = bitcast<vec4<u32>>(load0(task.place.y + 1u, k.x, task.end));
#else
        let keys = KEYS_OF(values, window.flip);
        let indices = 2u * (k + window.first_index) + vec4<u32>(bitcast<vec4<u32>>(values) == vec4(SIGN_BIT));
#endif
#for LANE in 0..4
        entries[slot_in(task, first + LANE##u * TEAM##u)] = select(NO_ENTRY, vec2(keys[LANE], indices[LANE]), k[LANE] < task.end);
#endfor
    }
#endfor
    workgroupBarrier();

    // A merge first compares each entry with its mirror image, so that all runs have one direction.
    for (var half = 1u; half < RUN##u; half *= 2u) {
        for (var bit = half; bit > 0u; bit /= 2u) {
#for T in 0..4
            {
                let first = with_zero_at(task.member + T##u * TEAM##u, bit);
                put_in_order(task, first, first ^ select(bit, 2u * bit - 1u, bit == half));
            }
#endfor
            workgroupBarrier();
        }
    }
    // The runs that are left are apart runs from each other.
    for (var apart = 1u; apart * RUN##u < LENGTH; apart *= 2u) {
        let left = LENGTH / 2u / apart;
        for (var number = task.member; number < left; number += TEAM##u) {
            let start = number / RUN##u * RUN##u * 2u * apart;
            put_in_order(task, start + number % RUN##u, start + (apart + 1u) * RUN##u - 1u - number % RUN##u);
        }
        workgroupBarrier();
        for (var bit = RUN##u / 2u; bit > 0u; bit /= 2u) {
            for (var number = task.member; number < left / 2u; number += TEAM##u) {
                let at = with_zero_at(number, bit);
                let first = at / RUN##u * RUN##u * 2u * apart + at % RUN##u;
                put_in_order(task, first, first + bit);
            }
            workgroupBarrier();
        }
    }

    for (var at = task.member; at < window.kept && task.is_wanted; at += TEAM##u) {
        let entry = entries[slot_in(task, at)];
        dst[task.place.x / 2u + task.segment * window.kept + at] = select(entry, result_of(entry, window.flip), window.is_last == 1u);
    }
}
