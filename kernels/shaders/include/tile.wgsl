// The stores of a tiled transpose. Neighbouring threads compute down a column of the tile, which
// is the order in which the input lies. They then trade chunks through workgroup memory, and
// store along its rows. Each load and store so touches one or two memory pages, not dozens.
#pragma once

const TILE_ROWS = 32u;
const TILE_COLUMNS = WG_SIZE##u / TILE_ROWS * STEPS##u;
// An odd pitch keeps a column's chunks in different banks.
const TILE_PITCH = TILE_COLUMNS + 1u;
const TILE_LENGTH = TILE_ROWS * TILE_PITCH;
const NO_CHUNK = 0xffffffffu;

var<workgroup> tile_words: array<vec4<u32>, TILE_LENGTH>;
var<workgroup> tile_targets: array<u32, TILE_LENGTH>;

fn put_in_tile(local: u32, step: u32, chunk: Chunk, results: Results) {
    let slot = local % TILE_ROWS * TILE_PITCH + local / TILE_ROWS * STEPS##u + step;
    let whole = chunk.end - chunk.first == LANES##u;
    tile_words[slot] = words_of(results);
    tile_targets[slot] = select(NO_CHUNK, chunk.place.dst / LANES##u, whole);
    if (!whole && chunk.end > 0u) {
        store(chunk, results);
    }
}

fn store_tile(local: u32) {
    workgroupBarrier();
#for STEP in 0..STEPS
    {
        let n = STEP##u * WG_SIZE##u + local;
        let slot = n / TILE_COLUMNS * TILE_PITCH + n % TILE_COLUMNS;
        let at = tile_targets[slot];
        if (at != NO_CHUNK) {
            dst[at] = tile_words[slot];
        }
    }
#endfor
}
