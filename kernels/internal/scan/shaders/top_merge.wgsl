// Merges each two runs of a line's entries into one, of which it keeps the first window.kept.
// A line has window.segments runs, each window.segment_length long. A thread takes one entry, and
// finds its place by a binary search of the other run.
//
//#variant of FLOATS INTEGERS -> OF_{of}
#define WG_SIZE 128
#include "prewgsl/grid.wgsl"
#include "space.wgsl"
#include "include/window.wgsl"
#include "include/keys.wgsl"

@group(0) @binding(1) var<storage, read_write> dst: array<vec2<u32>>;
@group(0) @binding(2) var<storage, read> in0: array<vec2<u32>>;

// An odd run at the end is merged with an empty one.
fn entry_at(line: u32, run: u32, at: u32) -> vec2<u32> {
    if (run >= window.segments) {
        return NO_ENTRY;
    }
    return in0[line + run * window.segment_length + at];
}

@compute @workgroup_size(WG_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    var rest = grid_thread(id, groups, WG_SIZE##u);
    let at = take(&rest, window.segment_length);
    let run = take(&rest, divide_up(window.segments, 2u) * 2u);
    if (rest >= params.count) {
        return;
    }
    let place = locate(rest, 1u) / 2u;
    let entry = entry_at(place.y, run, at);
    var low = 0u;
    var high = window.segment_length;
    while (low < high) {
        let middle = (low + high) / 2u;
        let other = entry_at(place.y, run ^ 1u, middle);
        // Only empty entries are equal, and those of the first run go first.
        if (select(precedes(other, entry), !precedes(entry, other), run % 2u == 1u)) {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    if (at + low < window.kept) {
        dst[place.x + run / 2u * window.kept + at + low] = select(entry, result_of(entry, window.flip), window.is_last == 1u);
    }
}
