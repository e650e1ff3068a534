// Finds the indices of a scatter that a later one repeats, so that rows.wgsl can let the last one win.
// There is a thread for each index, and repeats has two parts:
//
//   a mark for each index   how far ahead an equal index is, if there is one
//   a claim for each row    the position of the last index that names it
//
// Nothing clears that memory first. A word counts only if the indices bear it out, and then it is
// true whoever wrote it.
//
//#variant index (I32) I64 -> INDEX_{index}
#define WG_SIZE 256
#define INDEX_ACCESS read
#include "prewgsl/grid.wgsl"
#include "include/indices.wgsl"

@group(0) @binding(5) var<storage, read_write> repeats: array<atomic<u32>>;

@compute @workgroup_size(WG_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let thread = grid_thread(id, groups, WG_SIZE##u);
    if (thread >= params.count) {
        return;
    }
    let table = thread / INDEX_COUNT;
    let first_mark = table * INDEX_COUNT;
    let first_index = locate(first_mark, 2u).z;
    var position = thread - first_mark;
    let index = index_at(first_index + position * INDEX_STRIDE);
    if (index >= params.table_rows) {
        atomicStore(&fault, 1u);
    }
    let row = index - params.first_row;
    if (row >= AXIS_SIZE(1)) {
        return;
    }
    // A thread that displaces a later position puts it back, so the last one ends up with the claim,
    // and every other is displaced by a later one. The loop ends because position only grows.
    loop {
        let previous = atomicExchange(&repeats[params.count + table * AXIS_SIZE(1) + row], position);
        if (previous == position || previous >= INDEX_COUNT || index_at(first_index + previous * INDEX_STRIDE) != index) {
            return;
        }
        if (previous < position) {
            atomicStore(&repeats[first_mark + previous], position - previous);
            return;
        }
        position = previous;
    }
}
