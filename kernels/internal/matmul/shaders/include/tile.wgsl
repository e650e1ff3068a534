// The way of matmul_tile.wgsl's inputs into workgroup memory. For each input K it defines:
//
//   tileK                     TILE_K terms of SIDEK rows, as f32. A quad there is one term of four rows.
//   UnitK, find_unitK         four elements that a thread moves in each step, of UNITS(K) in all
//   HeldK, fetch_unitK        their bits, or zeros if they aren't wanted
//   stashK                    puts them into the tile
//   quad_ofK(term, Q, seat)   quad Q of those that the thread in this seat multiplies
//
// INK_LAYOUT says what a unit is, such that neighbouring threads read neighbouring memory:
//
//   ALONG          four terms of a row, in one load
//   ACROSS         a term of four rows, in one load
//   GATHER_ALONG   a term of four rows in four loads, with the next thread on the next term
//   GATHER_ACROSS  the same, with the next thread on the next rows
#for K in 0..2
#if IN##K##_LAYOUT == ALONG || IN##K##_LAYOUT == ACROSS
#define IN##K##_LOAD VECTOR
#else
#define IN##K##_LOAD GATHER
#endif
#endfor
#include "quads.wgsl"

#define UNITS(K) (SIDE##K * TILE_K##u / 4u)
#define TERM_STRIDE(K) STRIDES(0)[K + 1]

// WGSL lets a store to one lane of a vector rewrite the others, and Metal does. Threads that share
// a quad need an array there, though NVIDIA runs vectors 3% faster. Checked mode holds to WGSL's rule.
#if LANES_APART && !defined(DEVICE_CHECKED)
alias Quad = vec4<f32>;
#else
alias Quad = array<f32, 4>;
#endif

#for K in 0..2
// The lines of the tile lie in runs, with padding that spreads a subgroup's stores over the memory's banks.
#if IN##K##_LAYOUT == ALONG
#define RUN##K 4u
const PADDING##K = 32u / TILE_K##u;
#else
#define RUN##K 1u
const PADDING##K = 1u;
#endif

// Each index is clamped, which would take three instructions for every load from a flat array.
// Here the only one that varies in the loop over the terms is the seat, which is clamped once.
const SEAT_COUNT##K = SEATS##K;
const QUAD_COUNT##K = QUADS##K;
const RUN_COUNT##K = TILE_K##u / RUN##K;
struct Run##K {
    lines: array<array<array<Quad, SEAT_COUNT##K>, QUAD_COUNT##K>, RUN##K>,
    padding: array<Quad, PADDING##K>,
}
var<workgroup> tile##K: array<Run##K, RUN_COUNT##K>;

fn quad_of##K(term: u32, quad: u32, seat: u32) -> vec4<f32> {
    let values = tile##K[term / RUN##K].lines[term % RUN##K][quad][seat];
    return vec4(values[0], values[1], values[2], values[3]);
}

// row and term count from the tile's corner, and starts are the addresses of the rows.
struct Unit##K { row: u32, term: u32, starts: vec4<u32> }

fn find_unit##K(part: Part, number: u32) -> Unit##K {
#if IN##K##_LAYOUT == ALONG
    let row = number / (TILE_K##u / 4u);
    let term = number * 4u % TILE_K##u;
#elif IN##K##_LAYOUT == GATHER_ALONG
    let row = number / TILE_K##u * 4u;
    let term = number % TILE_K##u;
#else
    let row = number % (SIDE##K / 4u) * 4u;
    let term = number / (SIDE##K / 4u);
#endif
    return Unit##K(row, term, vec4(row_of_in##K(part, row), row_of_in##K(part, row + 1u), row_of_in##K(part, row + 2u), row_of_in##K(part, row + 3u)));
}

#if IS_QUANTIZED(IN##K##_TYPE)
alias Held##K = Bits##K;

// Rows of blocks are whole steps, so every unit is wanted.
fn fetch_unit##K(unit: Unit##K, k: u32, wanted: bool) -> Held##K { return fetch_quad##K(unit.starts.x, k + unit.term); }
fn values_of##K(unit: Unit##K, held: Held##K, k: u32) -> vec4<f32> { return unpack##K(held, unit.starts.x, k + unit.term); }
#elif IN##K##_LOAD == VECTOR
alias Held##K = Bits##K;

fn fetch_unit##K(unit: Unit##K, k: u32, wanted: bool) -> Held##K {
#if IN##K##_LAYOUT == ALONG
    let at = unit.starts.x / 4u + unit.term / 4u + k / 4u;
#else
    let at = unit.starts.x / 4u + (unit.term + k) * (TERM_STRIDE(K) / 4u);
#endif
    var held: Held##K;
    if (wanted) {
        held = in##K[at];
    }
    return held;
}

fn values_of##K(unit: Unit##K, held: Held##K, k: u32) -> vec4<f32> { return unpack##K(held, 0u, 0u); }
#else
alias Held##K = vec4<u32>;

// Each element is fetched as a row of one.
fn fetch_unit##K(unit: Unit##K, k: u32, wanted: bool) -> Held##K {
    let at = unit.starts + vec4((unit.term + k) * TERM_STRIDE(K));
    let end = u32(wanted);
    return vec4(fetch##K(at.x, 0u, end).x, fetch##K(at.y, 0u, end).x, fetch##K(at.z, 0u, end).x, fetch##K(at.w, 0u, end).x);
}

fn values_of##K(unit: Unit##K, held: Held##K, k: u32) -> vec4<f32> {
    let at = unit.starts + vec4((unit.term + k) * TERM_STRIDE(K));
    return vec4(unpack##K(held.xxxx, at.x, 0u).x, unpack##K(held.yyyy, at.y, 0u).x, unpack##K(held.zzzz, at.z, 0u).x, unpack##K(held.wwww, at.w, 0u).x);
}
#endif

fn stash##K(unit: Unit##K, held: Held##K, k: u32) {
    let values = values_of##K(unit, held, k);
    let quad = unit.row / 4u / SEATS##K;
    let seat = unit.row / 4u % SEATS##K;
#if IN##K##_LAYOUT == ALONG
#for LINE in 0..4
    tile##K[unit.term / 4u].lines[LINE][quad][seat][unit.row % 4u] = values[LINE];
#endfor
#else
    tile##K[unit.term].lines[0][quad][seat] = Quad(values.x, values.y, values.z, values.w);
#endif
}
#endfor
