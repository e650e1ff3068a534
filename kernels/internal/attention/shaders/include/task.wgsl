// What the attention kernels share. The inputs are the keys, values, queries, mask, new keys and
// new values, in that order. Addresses come in two vectors: dst and the first two, and then the rest.
//
// Axis 0 runs along a head, 1 over the context, 2 over the query heads that share a key head, and 3
// over the tokens. A row is one query head of one token. A workgroup's task is ROWS rows that share
// their keys, against one of several stretches of the context, which it takes TILE positions at a time.
// If DST_TYPE is PARTS it stores parts for merge.wgsl, and otherwise the result.
#pragma once
#define INPUTS 2
#define KEY_QUADS ((KEY_DIM##u + 3u) / 4u)
// A kernel loads KEY_SPAN quads of each key, and VALUE_SPAN of each value.
#define UNGUARDED (KEY_DIM == 4 * KEY_SPAN && VALUE_DIM == 4 * VALUE_SPAN)
#include "softmax.wgsl"
#include "prewgsl/grid.wgsl"
#include "quads.wgsl"

#define CONTEXT 1
#define MEMBERS 2
#define TOKENS 3

#for K in 2..6
#if !defined(IN##K##_ACCESS)
#define IN##K##_ACCESS read
#endif
#endfor

struct Geometry {
    // Each of the first has three strides and then a size, as in space.wgsl.
    first: array<vec4<u32>, 8>,
    rest: array<vec4<u32>, 8>,
    tasks: u32,
    room: u32,
    // A launch may have only some of the tokens, and a window of the context.
    first_token: u32,
    tokens: u32,
    first_position: u32,
    splits: u32,
    first_part: u32,
    causal: u32,
    rotated_dims: u32,
}

// The context has the lesser of length and the geometry's room.
struct More { first: vec3<u32>, length: u32, rest: vec4<u32>, scale: f32, geometry: Geometry }

@group(0) @binding(8) var<uniform> more: More;

// A thread waits for each line of its parameters in turn, and a model's weights drive them out of the
// cache between steps. So the host defines a decoding step's GEOMETRY as a constant, which leaves one line.
#ifndef GEOMETRY
#define GEOMETRY more.geometry
#endif
#define SIZE(AXIS) GEOMETRY.first[AXIS].w
#define STEP(AXIS) GEOMETRY.first[AXIS].xyz

@group(0) @binding(4) var<storage, IN2_ACCESS> in2: array<QUAD_OF(IN2_TYPE)>;

struct Place { first: vec3<u32>, rest: vec4<u32> }

#define MOVED(PLACE, AXIS, STEPS) Place(PLACE.first + (STEPS) * STEP(AXIS), PLACE.rest + (STEPS) * GEOMETRY.rest[AXIS])

struct Task {
    place: Place, // of row 0 and position 0
    first_row: u32,
    part: u32,
    start: u32,
    end: u32,
    last_loaded: u32,
}

// As a function, this can wrap around even where it is a constant.
fn first_position() -> u32 { return GEOMETRY.first_position; }
fn context_length() -> u32 { return min(more.length, GEOMETRY.room); }
fn row_count() -> u32 { return MEMBER_COUNT##u * SIZE(TOKENS); }

// Surplus rows repeat the last one, and are not stored.
fn token_of(row: u32) -> u32 { return min(row, row_count() - 1u) / MEMBER_COUNT##u; }

fn place_of(task: Task, row: u32) -> Place {
    let place = MOVED(task.place, TOKENS, token_of(row));
    return MOVED(place, MEMBERS, min(row, row_count() - 1u) - token_of(row) * MEMBER_COUNT##u);
}

// The number of positions that a row sees. The tokens are the last of the context.
fn horizon_of(row: u32) -> u32 {
    let later = GEOMETRY.causal * (GEOMETRY.tokens - 1u - GEOMETRY.first_token - token_of(row));
    return context_length() - min(later, context_length());
}

// The stretches follow the length that the context has now, and so does the cost.
fn find_task(item: u32) -> Task {
    var rest = item;
    let back = 0u - first_position();
    var place = Place(more.first, more.rest);
    place = MOVED(place, CONTEXT, back);
#for AXIS in 4..RANK
    let index##AXIS = take(&rest, SIZE(AXIS));
    place = MOVED(place, AXIS, index##AXIS);
#endfor
    let split = take(&rest, GEOMETRY.splits);
    // The last rows see the most, so they start first.
    let first_row = (divide_up(row_count(), ROWS##u) - 1u - rest) * ROWS##u;
    let end = clamp(horizon_of(first_row + ROWS##u - 1u), first_position(), first_position() + SIZE(CONTEXT));
    let share = divide_up(divide_up(end - first_position(), TILE), GEOMETRY.splits) * TILE;
    let start = first_position() + split * share;
    let stop = min(end, start + share);
#ifdef APPENDS
    // The context's last position is still to be stored.
    let last_loaded = max(min(stop, context_length() - 1u), start + 1u) - 1u;
#else
    let last_loaded = max(stop, first_position() + 1u) - 1u;
#endif
    return Task(place, first_row, GEOMETRY.first_part + split, start, stop, last_loaded);
}

fn key_at(task: Task, position: u32) -> u32 { return task.place.first.y + position * STEP(CONTEXT).y; }
fn value_at(task: Task, position: u32) -> u32 { return task.place.first.z + position * STEP(CONTEXT).z; }

// A position past the end of the task repeats the last, which needs no branch. Its weight will be zero.
fn loaded(task: Task, position: u32) -> u32 { return min(position, task.last_loaded); }
fn fetch_key(task: Task, position: u32, k: u32) -> Bits0 { return fetch0(key_at(task, loaded(task, position)), k, KEY_DIM##u); }
fn fetch_value(task: Task, position: u32, k: u32) -> Bits1 { return fetch1(value_at(task, loaded(task, position)), k, VALUE_DIM##u); }
fn unpack_key(bits: Bits0, task: Task, position: u32, k: u32) -> vec4<f32> { return unpack0(bits, key_at(task, loaded(task, position)), k); }
fn unpack_value(bits: Bits1, task: Task, position: u32, k: u32) -> vec4<f32> { return unpack1(bits, value_at(task, loaded(task, position)), k); }

fn load_query(row: u32, k: u32) -> vec4<f32> {
    let quad = DECODE(IN2_TYPE)(in2[(row + min(k, KEY_QUADS * 4u - 4u)) / 4u]);
#if UNGUARDED
    return quad;
#else
    return select(vec4(0.0), quad, vec4(k) + vec4(0u, 1u, 2u, 3u) < vec4(KEY_DIM##u));
#endif
}

#if IN3_TYPE != NONE
@group(0) @binding(5) var<storage, IN3_ACCESS> in3: array<u32>;
#endif

// Adds the mask to a row's score, or hides it. mask_row is the row's address in the mask.
fn masked(score: f32, position: u32, horizon: u32, mask_row: u32) -> f32 {
#if IN3_TYPE == NONE
    return select(HIDDEN, score, position < horizon);
#else
    if (position >= horizon) {
        return HIDDEN;
    }
    let at = mask_row + position * GEOMETRY.rest[CONTEXT].y;
#if IN3_TYPE == F32
    let bias = bitcast<f32>(in3[at]);
#else
    let bias = DECODE(IN3_TYPE)(vec2(in3[at / 2u] >> (at % 2u * 16u))).x;
#endif
    let bits = bitcast<u32>(bias);
    let hides = bits >= bitcast<u32>(-1e30f) && bits <= 0xff800000u;
    return select(score + bias * 1.4426950408889634, HIDDEN, hides);
#endif
}

#if DST_TYPE == PARTS
@group(0) @binding(1) var<storage, read_write> dst: array<vec4<f32>>;
#else
@group(0) @binding(1) var<storage, read_write> dst: array<QUAD_OF(DST_TYPE)>;
#endif

fn store(task: Task, row: u32, quad: u32, part: Part) {
    if (row < row_count() && quad < VALUE_QUADS) {
        let first = place_of(task, row).first.x / 4u;
#if DST_TYPE == PARTS
        let at = first + task.part * PART_QUADS;
        dst[at + quad] = part.sum;
        if (quad == 0u) {
            dst[at + VALUE_QUADS] = vec4(part.peak, part.total, 0.0, 0.0);
        }
#else
        dst[first + quad] = ENCODE(DST_TYPE)(average(part));
#endif
    }
}
