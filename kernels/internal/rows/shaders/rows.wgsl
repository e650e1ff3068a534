// Moves rows from in0 to dst, converting them. With GET the indices choose rows of in0, and with
// SET rows of dst. Axis 0 runs along a row, axis 1 down the table, and the rest over the indices.
//
// A thread moves a quad, or two if the destination is quantized.
//
//#variant mode  GET SET COPY                    -> MODE={mode}
//#variant from  F32 F16 BF16 I32 I16 Q8_0 Q4_0  -> IN0_TYPE={from}
//#variant to    F32 F16 BF16 I32 I16 Q8_0 Q4_0  -> DST_TYPE={to}
//#variant load  VECTOR GATHER                   -> LOAD={load}
//#variant index (I32) I64                       -> INDEX_{index}
//#exclude mode == COPY && index == I64
//#exclude from != to && (from == I32 || from == I16 || to == I32 || to == I16)
//#exclude from != to && (from == Q8_0 || from == Q4_0) && (to == Q8_0 || to == Q4_0)
//#param   INDEX_ACCESS read
#define WG_SIZE 256
#define INPUTS 1
#include "prewgsl/grid.wgsl"
#include "quads.wgsl"

#if MODE != COPY
@group(0) @binding(3) var<storage, INDEX_ACCESS> in1: array<u32>;
@group(0) @binding(4) var<storage, read_write> fault: atomic<u32>;
#endif

#if LOAD == VECTOR && !IS_QUANTIZED(DST_TYPE)
alias Stored = QUAD_OF(DST_TYPE);
@group(0) @binding(1) var<storage, read_write> dst: array<Stored>;
#else
@group(0) @binding(1) var<storage, read_write> dst: array<atomic<u32>>;

// Another thread may be storing the word's other half. Clearing and then setting this one waits for no load.
fn store_half(word: u32, half: u32, bits: u32) {
    let mask = 0xffffu << (half * 16u);
    atomicAnd(&dst[word], ~mask);
    atomicOr(&dst[word], (bits << (half * 16u)) & mask);
}
#endif

#if IS_QUANTIZED(DST_TYPE)
#define PIECE 8u
#include "include/quantize.wgsl"
#else
#define PIECE 4u

fn move_piece(place: vec3<u32>, k: u32, local: u32, wanted: bool) {
    if (!wanted) {
        return;
    }
    let quad = ENCODE(DST_TYPE)(load0(place.y, k, AXIS_SIZE(0)));
#if LOAD == VECTOR
    dst[(place.x + k) / 4u] = quad;
#else
#for LANE in 0..4
    if (k + LANE##u < AXIS_SIZE(0)) {
        let at = place.x + (k + LANE##u) * STRIDES(0).x;
#if SIZE_OF(DST_TYPE) == 4
        atomicStore(&dst[at], quad[LANE]);
#else
        store_half(at / 2u, at % 2u, quad[LANE##u / 2u] >> (LANE##u % 2u * 16u));
#endif
    }
#endfor
#endif
}
#endif

// Moves a place to its row of the table, and says whether this launch has that row.
fn follow_index(place: ptr<function, vec3<u32>>) -> bool {
#if MODE == COPY
    return true;
#else
    // A negative index is a large one here.
    let index = in1[(*place).z];
#ifdef INDEX_I64
    let high = in1[(*place).z + 1u];
#else
    let high = 0u;
#endif
    if (index >= params.table_rows || high != 0u) {
        atomicStore(&fault, 1u);
        return false;
    }
    let row = index - params.first_row;
    *place += row * STRIDES(1);
    return row < AXIS_SIZE(1);
#endif
}

@compute @workgroup_size(WG_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let thread = grid_thread(id, groups, WG_SIZE##u);
    var rest = thread;
    let k = take(&rest, divide_up(AXIS_SIZE(0), PIECE)) * PIECE;
    var place = locate(rest, 2u);
    // A thread with nothing to move stays for the barrier of quantizing.
    var wanted = thread < params.count;
    if (wanted) {
        wanted = follow_index(&place);
    }
    move_piece(place, k, thread % WG_SIZE##u, wanted);
}
