// What the templates of a matrix product share. in0 is the weights and in1 is x. Axis 0 is k,
// axis 1 is the rows of the weights, axis 2 is the columns (the rows of x), and the rest are the batch.
#pragma once
#include "prewgsl/grid.wgsl"
#include "space.wgsl"

#define ROW_COUNT AXIS_SIZE(1)
#define COLUMN_COUNT AXIS_SIZE(2)

// A part of one matrix of the result, summed over start..end.
struct Part {
    row: u32,
    column: u32,
    start: u32,
    end: u32,
    matrix: vec3<u32>, // the address of each operand's matrix
}

fn find_part(item: u32, rows: u32, columns: u32) -> Part {
    var rest = item;
    var part: Part;
    part.row = take(&rest, divide_up(ROW_COUNT, rows)) * rows;
    part.column = take(&rest, divide_up(COLUMN_COUNT, columns)) * columns;
    let slice = take(&rest, params.slices);
    part.start = slice * params.slice_length;
    part.end = min(part.start + params.slice_length, AXIS_SIZE(0));
    part.matrix = locate(rest, 3u);
    part.matrix.x += slice * params.slice_stride;
    return part;
}

// Rows past the edge read the last row, and their sums are dropped.
fn row_of_in0(part: Part, row: u32) -> u32 {
    return part.matrix.y + min(part.row + row, ROW_COUNT - 1u) * STRIDES(1).y;
}

fn row_of_in1(part: Part, column: u32) -> u32 {
    return part.matrix.z + min(part.column + column, COLUMN_COUNT - 1u) * STRIDES(2).z;
}

#if STORE == VECTOR
alias Stored = vec4<f32>;
#define STORED_LANES 4
#else
alias Stored = f32;
#define STORED_LANES 1
#endif

#ifdef EPILOGUE
#include "epilogue.wgsl"

fn fetch_at(part: Part, row: u32, column: u32) -> Fetched {
    var fetched: Fetched;
    if (part.row + row < ROW_COUNT && part.column + column < COLUMN_COUNT) {
        fetched = fetch_for(part.matrix.x + (part.row + row) * STRIDES(1).x + (part.column + column) * STRIDES(2).x);
    }
    return fetched;
}

fn finish_at(part: Part, row: u32, column: u32, fetched: Fetched, sum: Stored) {
    if (part.row + row < ROW_COUNT && part.column + column < COLUMN_COUNT) {
        finish(fetched, vec4(sum));
    }
}

fn store(part: Part, row: u32, column: u32, sum: Stored) { finish_at(part, row, column, fetch_at(part, row, column), sum); }
#else
@group(0) @binding(1) var<storage, read_write> dst: array<Stored>;

fn store(part: Part, row: u32, column: u32, sum: Stored) {
    if (part.row + row < ROW_COUNT && part.column + column < COLUMN_COUNT) {
        let at = (part.matrix.x + (part.row + row) * STRIDES(1).x + (part.column + column) * STRIDES(2).x) / STORED_LANES##u;
        var total = sum;
        if (params.accumulate != 0u) {
            total += dst[at];
        }
        dst[at] = total;
    }
}
#endif

// Stores the sums of four rows.
fn store_quad(part: Part, row: u32, column: u32, sums: vec4<f32>) {
#if STORE == VECTOR
    store(part, row, column, sums);
#else
    for (var lane = 0u; lane < 4u; lane++) {
        store(part, row + lane, column, sums[lane]);
    }
#endif
}

// These do what store_quad does in two steps, of which the first makes any loads of an epilogue.
#define PREPARE_QUAD(NAME, ROW, COLUMN)
#define STORE_PREPARED(NAME, ROW, COLUMN, SUMS) store_quad(part, ROW, COLUMN, SUMS)
#ifdef EPILOGUE
#if STORE == VECTOR
#define PREPARE_QUAD(NAME, ROW, COLUMN) let NAME = fetch_at(part, ROW, COLUMN);
#define STORE_PREPARED(NAME, ROW, COLUMN, SUMS) finish_at(part, ROW, COLUMN, NAME, SUMS)
#endif
#endif
