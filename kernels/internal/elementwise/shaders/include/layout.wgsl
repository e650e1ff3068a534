// Where elements lie. The destination and INPUTS inputs share one list of axes, fastest first,
// which the host has merged and sorted. Addresses count elements from the start of a binding.
#pragma once

#define MAX_AXES 12
#define MAX_ROW_AXES 4
// A row of the table has an axis's size, the destination's stride, then each input's stride.
#define TABLE_WIDTH ((INPUTS##u + 5u) / 4u)
#ifndef SCALAR_QUADS
#define SCALAR_QUADS 1
#endif

// Where finding a chunk is most of the work, the host makes constants of what steers it.
#ifndef RANK
#define RANK params.rank
#define ROW_RANK params.row_rank
#define ONE_RUN (params.run_size == params.count)
#define FEW_LINES false
#endif

const TABLE_LENGTH = TABLE_WIDTH * (MAX_AXES##u + 1u);

struct Params {
    count: u32,
    rank: u32,
    run_size: u32,
    row_size: u32,
    rows: u32,
    row_threads: u32,
    band_rows: u32,
    row_rank: u32,
    fill: u32,
    // A zero that the compiler can't fold.
    zero: u32,
    row_threads_inverse: f32,
    rows_inverse: f32,
    axis_inverses: vec4<f32>,
    row_axis_inverses: vec4<f32>,
    // Each has a size, then a stride in the flat index.
    row_axes: array<vec4<u32>, MAX_ROW_AXES>,
    // The first row has the offsets, and the others an axis each.
    table: array<vec4<u32>, TABLE_LENGTH>,
    floats: array<vec4<f32>, SCALAR_QUADS>,
    ints: array<vec4<i32>, SCALAR_QUADS>,
}

@group(0) @binding(0) var<uniform> params: Params;

#define CELL(ROW, COLUMN) params.table[(ROW) * TABLE_WIDTH + (COLUMN) / 4u][(COLUMN) % 4u]
#define AXIS_SIZE(AXIS) CELL((AXIS) + 1u, 0u)
#define DST_OFFSET CELL(0u, 1u)
#define DST_STRIDE(AXIS) CELL((AXIS) + 1u, 1u)
#define IN_OFFSET(K) CELL(0u, K##u + 2u)
#define IN_STRIDE(K, AXIS) CELL((AXIS) + 1u, K##u + 2u)

// Returns the quotient and the remainder in a third of the instructions of a u32 division. Adding
// 2^23 leaves a whole number in a float's low bits. The host rounds the inverse up and keeps
// quotients below 2^20, so that guess is at most 1 over.
fn divide(n: u32, by: u32, inverse: f32) -> vec2<u32> {
    let guess = bitcast<u32>(f32(n) * inverse + 8388608.0) - 0x4b000000u;
    let left = n - guess * by;
    return select(vec2(guess, left), vec2(guess - 1u, left + by), bitcast<i32>(left) < 0);
}

// The address of one element in each operand.
struct Place {
    dst: u32,
#for K in 0..INPUTS
    in##K: u32,
#endfor
}

fn origin() -> Place {
    var place: Place;
    place.dst = DST_OFFSET;
#for K in 0..INPUTS
    place.in##K = IN_OFFSET(K);
#endfor
    return place;
}

// A step back is a step that wraps around.
fn moved(start: Place, axis: u32, steps: u32) -> Place {
    var place = start;
    place.dst += steps * DST_STRIDE(axis);
#for K in 0..INPUTS
    place.in##K += steps * IN_STRIDE(K, axis);
#endfor
    return place;
}

// A line is a stretch along the first axis.
struct Line {
    start: Place,
    next: Place,
}

// Finds a line by its number. Callers that don't read `next` don't pay for it.
fn locate_line(number: u32) -> Line {
    var line = Line(origin(), origin());
    var rest = number;
    var carry = 1u;
    // The first axes are unrolled, since constant rows of the table cost no load.
#for AXIS in 1..4
    if (RANK > AXIS##u) {
        var parts = vec2(0u, rest);
        if (RANK > AXIS##u + 1u) {
            parts = divide(rest, AXIS_SIZE(AXIS##u), params.axis_inverses[AXIS]);
        }
        line = along(line, AXIS##u, parts.y, &carry);
        rest = parts.x;
    }
#endfor
    for (var axis = 4u; axis < RANK; axis++) {
        line = along(line, axis, rest % AXIS_SIZE(axis), &carry);
        rest /= AXIS_SIZE(axis);
    }
    return line;
}

fn along(line: Line, axis: u32, at: u32, carry: ptr<function, u32>) -> Line {
    let wraps = at + *carry == AXIS_SIZE(axis);
    let next_at = select(at + *carry, 0u, wraps);
    *carry = u32(wraps);
    return Line(moved(line.start, axis, at), moved(line.next, axis, next_at));
}

// Returns the number of an index's line, and how far along that line it is.
fn line_of(index: u32) -> vec2<u32> {
    // Lines may be many more than 2^20, so a first guess takes most of them away.
    let most = select(u32(f32(index) * params.axis_inverses[0] * 0.999998), 0u, FEW_LINES);
    return vec2(most, 0u) + divide(index - most * AXIS_SIZE(0u), AXIS_SIZE(0u), params.axis_inverses[0]);
}

fn locate(index: u32) -> Place {
    let at = line_of(index);
    return moved(locate_line(at.x).start, 0u, at.y);
}

// Locates four elements from an index on, the first few or all of which may be skipped.
// Lines have fewer than 8 elements. A plane, along the first two axes, has 4 or more, so the
// elements are in one or two planes.
fn locate_quad(index: u32, skipped: u32) -> array<Place, 4> {
    let at = line_of(index + skipped);
    let start = locate_line(at.x).start;
    let lines_left = AXIS_SIZE(1u) - divide(at.x, AXIS_SIZE(1u), params.axis_inverses[1]).y;
    let beyond = moved(locate_line(at.x + lines_left).start, 1u, 0u - lines_left);
    // A reciprocal in fixed point, which is exact for the few elements ahead.
    let lines_per_256 = u32(256.0 * params.axis_inverses[0]) + 1u;
    var places: array<Place, 4>;
#for LANE in 0..4
    {
        let ahead = at.y - skipped + LANE##u;
        let lines = ahead * lines_per_256 / 256u;
        var plane = start;
        if (RANK > 2u && lines >= lines_left) {
            plane = beyond;
        }
        places[LANE] = moved(moved(plane, 1u, lines), 0u, ahead - lines * AXIS_SIZE(0u));
    }
#endfor
    return places;
}
