// A tiled transpose. A tile is one workgroup. Neighbouring threads compute down a column of it,
// which is the order in which the input lies. They then trade chunks through workgroup memory,
// and store along its rows. Each load and store so touches one or two memory pages, not dozens.
#pragma once

const STEP_CHUNKS = 1u;
const TILE_ROWS = 32u;
const TILE_THREADS = WG_SIZE##u / TILE_ROWS; // in one row
const TILE_CHUNKS = TILE_THREADS * STEPS##u;
// The rows pass in a round for each step. Memory for all at once would leave room for fewer workgroups.
const ROUND_ROWS = TILE_ROWS / STEPS##u;
// An odd pitch keeps a column's chunks in different banks.
const TILE_PITCH = TILE_CHUNKS + 1u;
const TILE_LENGTH = ROUND_ROWS * TILE_PITCH;
const NO_CHUNK = 0xffffffffu;

var<workgroup> tile_words: array<vec4<u32>, TILE_LENGTH>;
var<workgroup> tile_targets: array<u32, TILE_LENGTH>;

// Tiles follow each other along the rows, or with TILED == DOWN down them. Either way a tile that
// comes to the end goes on at the start of the next band or column, so no thread idles there.
fn row_and_column(thread: u32) -> vec2<u32> {
#if TILED == DOWN
    let parts = divide(thread / WG_SIZE##u * TILE_ROWS + thread % TILE_ROWS, params.rows, params.rows_inverse);
    return vec2(parts.y, (parts.x * TILE_THREADS + thread / TILE_ROWS % TILE_THREADS) * STEPS##u);
#else
    let parts = divide(thread / TILE_ROWS, params.row_threads, params.row_threads_inverse);
    return vec2(parts.x * TILE_ROWS + thread % TILE_ROWS, parts.y * STEPS##u);
#endif
}

fn store_tile(local: u32, chunks: Chunks, results: array<Results, STEPS>) {
#for STEP in 0..STEPS
    let target##STEP = select(NO_CHUNK, chunks[STEP].place.dst / LANES##u, is_whole(chunks[STEP]));
    if (!is_whole(chunks[STEP]) && chunks[STEP].end > 0u) {
        store(chunks[STEP], results[STEP]);
    }
#endfor
    let given = local % ROUND_ROWS * TILE_PITCH + local / TILE_ROWS * STEPS##u;
    let taken = local / TILE_CHUNKS * TILE_PITCH + local % TILE_CHUNKS;
#for ROUND in 0..STEPS
#if ROUND > 0
    workgroupBarrier();
#endif
    if (local % TILE_ROWS / ROUND_ROWS == ROUND##u) {
#for STEP in 0..STEPS
        tile_words[given + STEP##u] = words_of(results[STEP]);
        tile_targets[given + STEP##u] = target##STEP;
#endfor
    }
    workgroupBarrier();
    if (tile_targets[taken] != NO_CHUNK) {
        dst[tile_targets[taken]] = tile_words[taken];
    }
#endfor
}
