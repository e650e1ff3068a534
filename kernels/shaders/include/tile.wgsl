// A tiled transpose. A tile is one workgroup: a band's rows by params.tile_columns threads.
// Neighbouring threads compute down a column of it, which is the order in which the input lies.
// They then trade chunks through workgroup memory, and store along its rows. Each load and store
// so touches one or two memory pages, not dozens.
#pragma once

const STEP_CHUNKS = 1u;
const MAX_TILE_ROWS = 64u;
const TILE_LENGTH = WG_SIZE##u + MAX_TILE_ROWS;
const NO_CHUNK = 0xffffffffu;

var<workgroup> tile_words: array<vec4<u32>, TILE_LENGTH>;
var<workgroup> tile_targets: array<u32, TILE_LENGTH>;

// divide for a thread's number in its workgroup. The inverse is 2^20 / by, rounded up.
fn divide_local(local: u32, by: u32, inverse: u32) -> vec2<u32> {
    let quotient = (local * inverse) >> 20u;
    return vec2(quotient, local - quotient * by);
}

fn spot_in_tile(local: u32) -> vec2<u32> { return divide_local(local, params.band_rows, params.band_rows_inverse).yx; }

// Tiles go along a band, unless the bands are stacked: then they go down all bands first.
fn row_and_column(thread: u32) -> vec2<u32> {
    let tile = thread / WG_SIZE##u;
    let spot = spot_in_tile(thread % WG_SIZE##u);
    var band_and_column: vec2<u32>;
    if (params.stacked_bands > 0u) {
        let parts = divide(tile, params.stacked_bands, params.stacked_bands_inverse);
        band_and_column = vec2(parts.y, parts.x * params.tile_columns + spot.y);
    } else {
        band_and_column = divide(tile * params.tile_columns + spot.y, params.row_threads, params.row_threads_inverse);
    }
    let row = band_and_column.x * params.band_rows + spot.x;
    return vec2(select(params.rows, row, spot.y < params.tile_columns), band_and_column.y * STEPS##u);
}

// The rows pass in a round for each step. Memory for all at once would leave room for fewer workgroups.
fn store_tile(local: u32, chunks: Chunks, results: array<Results, STEPS>) {
    var targets: array<u32, STEPS>;
#for STEP in 0..STEPS
    targets[STEP] = select(NO_CHUNK, chunks[STEP].place.dst / LANES##u, is_whole(chunks[STEP]));
    if (!is_whole(chunks[STEP]) && chunks[STEP].end > 0u) {
        store(chunks[STEP], results[STEP]);
    }
#endfor
    let width = params.tile_columns * STEPS##u;
    let pitch = width | 1u; // odd, so that a column's chunks are in different banks
    let round_rows = (params.band_rows + STEPS##u - 1u) / STEPS##u;
    let own = spot_in_tile(local);
    let taken = divide_local(local, width, params.tile_width_inverse);
#for ROUND in 0..STEPS
    {
#if ROUND > 0
        workgroupBarrier();
#endif
        let first_row = ROUND##u * round_rows;
        if (own.y < params.tile_columns && (STEPS == 1 || own.x - first_row < round_rows)) {
            let slot = (own.x - first_row) * pitch + own.y * STEPS##u;
#for STEP in 0..STEPS
            tile_words[slot + STEP##u] = words_of(results[STEP]);
            tile_targets[slot + STEP##u] = targets[STEP];
#endfor
        }
        workgroupBarrier();
        if (taken.x < min(round_rows, params.band_rows - first_row)) {
            let slot = taken.x * pitch + taken.y;
            let at = tile_targets[slot];
            if (at != NO_CHUNK) {
                dst[at] = tile_words[slot];
            }
        }
    }
#endfor
}
