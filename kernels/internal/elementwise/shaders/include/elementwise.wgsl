// The entry point of every element-wise kernel. The includer defines the operands (see
// operands.wgsl) and fn apply, which turns a quad of each input into a quad of the destination.
//
// WALK says how threads find their chunks:
//   FLAT    one axis, along which the destination is contiguous. No division.
//   LINES   any axes, with no chunk on two lines.
//   RAGGED  a chunk may run into the next line.
//   SHORT   lines are shorter than a chunk, so a chunk may have several.
//   SINGLE  one element a thread, for a destination with gaps inside its chunks.
//
// In a transpose, finding a chunk costs as much as moving it, so a thread may take STEPS chunks
// of one row. TILED, unless DIRECT, sends the stores through workgroup memory: see tile.wgsl.
#include "prewgsl/grid.wgsl"
#include "chunks.wgsl"

#ifndef TILED
#define TILED DIRECT
#endif

// A chunk that ends at lane 0 is no work.
alias Chunks = array<Chunk, STEPS>;

#if WALK == SINGLE
fn find_chunks(thread: u32) -> Chunks {
    return Chunks(Chunk(0u, u32(thread < params.count), locate(thread)));
}
#elif WALK == FLAT
fn find_chunks(thread: u32) -> Chunks {
    let lead = DST_OFFSET % LANES##u;
    let start = thread * LANES##u;
    let limit = lead + params.count;
    let end = min(limit - min(start, limit), LANES##u);
    return Chunks(Chunk(lead - min(start, lead), end, moved(origin(), 0u, start - lead)));
}
#else
// A run is a stretch in which the destination is contiguous, and is cut into rows. A chunk
// belongs to the row in which it starts. When an input is transposed, rows are numbered in that
// input's order and grouped into bands.
//
// row_and_column returns a thread's row, and its first chunk in that row. Its further chunks are
// STEP_CHUNKS apart.
#if TILED != DIRECT
#include "tile.wgsl"
#else
#ifndef PATCH_CHUNKS
#define PATCH_CHUNKS 4u
#endif
const STEP_CHUNKS = PATCH_CHUNKS;

// Neighbouring threads cover a patch a few chunks wide and several rows tall, so that their loads
// fill whole cache sectors down the patch while their stores fill them across it.
fn row_and_column(thread: u32) -> vec2<u32> {
    var column = thread;
    var row = 0u;
    if (params.band_rows > 1u) {
        let strip = thread / PATCH_CHUNKS;
        let patches = strip / params.band_rows;
        row = strip - patches * params.band_rows;
        column = patches * PATCH_CHUNKS + thread % PATCH_CHUNKS;
    }
    if (params.rows > 1u) {
        let parts = divide(column, params.row_threads, params.row_threads_inverse);
        row += parts.x * params.band_rows;
        column = parts.y;
    }
    return vec2(row, column / STEP_CHUNKS * STEP_CHUNKS * STEPS##u + column % STEP_CHUNKS);
}
#endif

fn index_of_row(row: u32) -> u32 {
    var index = 0u;
    var rest = row;
#for AXIS in 0..MAX_ROW_AXES
    if (ROW_RANK > AXIS##u) {
        let axis = params.row_axes[AXIS];
        var parts = vec2(0u, rest);
        if (ROW_RANK > AXIS##u + 1u) {
            parts = divide(rest, axis.x, params.row_axis_inverses[AXIS]);
        }
        index += parts.y * axis.y;
        rest = parts.x;
    }
#endfor
    return index;
}

fn find_chunks(thread: u32) -> Chunks {
    let spot = row_and_column(thread);
    let row_index = index_of_row(spot.x);
    var run_index = 0u;
    var run_start = DST_OFFSET;
    if (!ONE_RUN) {
        run_index = row_index - row_index % params.run_size;
        run_start = locate(run_index).dst;
    }
    let row_start = run_start + row_index - run_index;
    let row_end = select(0u, row_start + params.row_size, spot.x < params.rows);
    // A run's first row also takes the chunk that the run starts in.
    let rounding = select(LANES##u - 1u, 0u, row_index == run_index);
    let start = ((row_start + rounding) / LANES##u + spot.y) * LANES##u;
    let first = run_start - min(start, run_start);

    let index = run_index + start + first - run_start;
    let at = line_of(index);
    let along_line = at.y - first;
    let line = locate_line(at.x);
    let turn = AXIS_SIZE(0u) - along_line;

    var chunks: Chunks;
#for STEP in 0..STEPS
    {
        let ahead = STEP##u * STEP_CHUNKS * LANES##u;
        let turned = moved(line.next, 0u, ahead - turn);
        var chunk: Chunk;
        chunk.end = select(0u, min(run_start + params.run_size - (start + ahead), LANES##u), start + ahead < row_end);
        chunk.place = moved(line.start, 0u, along_line + ahead);
#if STEP == 0
        chunk.first = first;
#else
        if (ahead >= turn) {
            chunk.place = turned;
        }
#endif
        chunk.place.dst = start + ahead;
#if WALK == RAGGED
        chunk.turn = turn - ahead;
        chunk.turned = turned;
#if ROTATED
        // A chunk within one line gets a turn too, at the same place in the line for all threads.
        if (chunk.turn - 1u >= LANES##u) {
            chunk.turn = LANES##u - select(along_line, 0u - turn, ahead >= turn) % LANES##u;
            chunk.turned = chunk.place;
        }
#endif
#elif WALK == SHORT
#for Q in 0..QUADS
        chunk.quads[Q] = locate_quad(index - first + Q##u * 4u, first - min(first, Q##u * 4u));
#endfor
#endif
        chunks[STEP] = chunk;
    }
#endfor
    return chunks;
}
#endif

@compute @workgroup_size(WG_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let thread = grid_thread(id, groups, WG_SIZE##u);
    let chunks = find_chunks(thread);
#if TILED == DIRECT
    if (chunks[0].end == 0u) {
        return;
    }
#endif
    // Every load comes before the first store, so that they are in flight together.
#for STEP in 0..STEPS
#for K in 0..INPUTS
    let quads##K##_##STEP = load##K(chunks[STEP]);
#endfor
#endfor
    var results: array<Results, STEPS>;
#for STEP in 0..STEPS
    results[STEP] = Results(
#for Q in 0..QUADS
        apply(
#for K in 0..INPUTS
            quads##K##_##STEP[Q],
#endfor
        ),
#endfor
    );
#if TILED == DIRECT
    store(chunks[STEP], results[STEP]);
#endif
#endfor
#if TILED != DIRECT
    store_tile(thread % WG_SIZE##u, chunks, results);
#endif
}
