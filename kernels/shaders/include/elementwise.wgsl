// The entry point of every element-wise kernel. The includer defines the operands (see
// operands.wgsl) and fn apply, which turns a quad of each input into a quad of the destination.
//
// WALK says how threads find their chunks:
//   FLAT    one axis, along which the destination is contiguous. No division.
//   LINES   any axes, with no chunk on two lines.
//   RAGGED  a chunk may run into the next line.
//   SHORT   lines are shorter than a chunk, so each lane is located by itself.
//   SINGLE  one element a thread, for a destination with gaps inside its chunks.
#include "prewgsl/grid.wgsl"
#include "packing.wgsl"

#if WALK == SINGLE
#define LANES 1
#elif SIZE_OF(DST_TYPE) == 2
#define LANES 8
#else
#define LANES 4
#endif

#if WALK == RAGGED
#define CROSSING ONCE
#elif WALK == SHORT
#define CROSSING OFTEN
#else
#define CROSSING NEVER
#endif

#include "chunks.wgsl"

// A thread with nothing to do gets a chunk that ends at lane 0.
#if WALK == SINGLE
fn find_chunk(thread: u32) -> Chunk {
    return Chunk(0u, u32(thread < params.count), locate(thread));
}
#elif WALK == FLAT
fn find_chunk(thread: u32) -> Chunk {
    let lead = DST_OFFSET % LANES##u;
    let start = thread * LANES##u;
    let limit = lead + params.count;
    let end = min(limit - min(start, limit), LANES##u);
    return Chunk(lead - min(start, lead), end, moved(origin(), 0u, start - lead));
}
#else
// A run is a stretch in which the destination is contiguous, and is cut into rows. A chunk
// belongs to the row in which it starts.
//
// When an input is transposed, rows are numbered in that input's order and grouped into bands.
// Neighbouring threads then cover a patch a few chunks wide and several rows tall, so that their
// loads fill whole cache sectors down the patch while their stores fill them across it.
// Returns the thread's row, and its chunk in that row.
fn row_and_column(thread: u32) -> vec2<u32> {
    var column = thread;
    var row = 0u;
    if (params.band_rows > 1u) {
        let strip = thread >> params.patch_bits;
        let patches = strip / params.band_rows;
        row = strip - patches * params.band_rows;
        column = (patches << params.patch_bits) + thread - (strip << params.patch_bits);
    }
    if (params.rows > 1u) {
        let band = column / params.row_chunks;
        row += band * params.band_rows;
        column -= band * params.row_chunks;
    }
    return vec2(row, column);
}

fn index_of_row(row: u32) -> u32 {
    var index = 0u;
    var rest = row;
#for AXIS in 0..MAX_ROW_AXES
    if (params.row_rank > AXIS##u) {
        let axis = params.row_axes[AXIS];
        var at = rest;
        if (params.row_rank > AXIS##u + 1u) {
            rest = at / axis.x;
            at -= rest * axis.x;
        }
        index += at * axis.y;
    }
#endfor
    return index;
}

fn find_chunk(thread: u32) -> Chunk {
    var chunk: Chunk;
    let spot = row_and_column(thread);
    let row_index = index_of_row(spot.x);
    var run_index = 0u;
    var run_start = DST_OFFSET;
    if (params.run_size < params.count) {
        run_index = row_index - row_index % params.run_size;
        run_start = locate(run_index).dst;
    }
    let row_start = run_start + row_index - run_index;
    // A run's first row also takes the chunk that the run starts in.
    let rounding = select(LANES##u - 1u, 0u, row_index == run_index);
    let start = ((row_start + rounding) / LANES##u + spot.y) * LANES##u;
    if (spot.x >= params.rows || start >= row_start + params.row_size) {
        return chunk;
    }
    chunk.first = run_start - min(start, run_start);
    chunk.end = min(run_start + params.run_size - start, LANES##u);

    let index = run_index + start + chunk.first - run_start;
    let number = index / AXIS_SIZE(0u);
    let along_line = index - number * AXIS_SIZE(0u) - chunk.first;
    let line = locate_line(number);
    chunk.place = moved(line.start, 0u, along_line);
    chunk.place.dst = start;
#if WALK == RAGGED
    chunk.turn = AXIS_SIZE(0u) - along_line;
    chunk.turned = moved(line.next, 0u, 0u - chunk.turn);
#elif WALK == SHORT
#for LANE in 0..LANES
    chunk.lane##LANE = locate(index - chunk.first + LANE##u);
#endfor
#endif
    return chunk;
}
#endif

@compute @workgroup_size(WG_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let chunk = find_chunk(grid_thread(id, groups, WG_SIZE##u));
    if (chunk.end == 0u) {
        return;
    }
#for K in 0..INPUTS
    let quads##K = load##K(chunk);
#endfor
    store(chunk, Results(
#for Q in 0..QUADS
        apply(
#for K in 0..INPUTS
            quads##K[Q],
#endfor
        ),
#endfor
    ));
}
