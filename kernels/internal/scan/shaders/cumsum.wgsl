// Cumulative sums. A team walks its segment, with QUADS consecutive quads for each thread at a step.
// If a line has several segments, a first pass stores their TOTALS, and each segment of the second
// starts from the sum of those before it, which are in1.
//
//#variant from  F32 F16 BF16 I32 I16  -> IN0_TYPE={from}
//#variant to    F32 F16 BF16 I32      -> DST_TYPE={to}
//#variant load  VECTOR GATHER         -> LOAD={load}
//#variant order ALONG ACROSS          -> ORDER={order}
//#variant pass  ONLY TOTALS SECOND    -> PASS={pass}
//#variant alias (APART) IN_PLACE      -> {alias}
//#derive  alias == IN_PLACE -> IN0_ACCESS=read_write
//#exclude (to == I32) != (from == I32 || from == I16)
//#exclude (to == F16 || to == BF16) && (load == GATHER || pass == TOTALS)
//#exclude alias == IN_PLACE && (from != to || pass == TOTALS)
//#param   WG_SIZE 256
//#param   TEAM 64
//#param   QUADS 2
#include "include/lines.wgsl"

#if DST_TYPE == I32
alias Number = i32;
#else
alias Number = f32;
#endif

#ifdef IN_PLACE
#define dst in0
#elif LOAD == VECTOR && PASS != TOTALS
@group(0) @binding(1) var<storage, read_write> dst: array<QUAD_OF(DST_TYPE)>;
#else
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;
#endif
#if PASS == SECOND
@group(0) @binding(3) var<storage, read> in1: array<Number>;
#endif

#if TEAM > 16
#define BAND 16u
#else
#define BAND TEAM##u
#endif

var<workgroup> owns: array<Number, WG_SIZE>;
var<workgroup> bands: array<Number, WG_SIZE>;

// Returns the sum over the members before this one, and over all. Nothing is subtracted, so an
// infinity or a NaN spoils only what follows it.
fn scan_team(task: Task, own: Number) -> vec2<Number> {
    owns[slot_of(task, task.member)] = own;
    workgroupBarrier();
    let band = task.member / BAND;
    var before = Number();
#for I in 0..BAND - 1
    before += select(Number(), owns[slot_of(task, band * BAND + I##u)], I##u < task.member % BAND);
#endfor
    if (task.member % BAND == BAND - 1u) {
        bands[slot_of(task, band)] = before + own;
    }
    workgroupBarrier();
    var earlier = Number();
    var total = Number();
#for I in 0..TEAM / BAND
    earlier = select(earlier, total, I##u == band);
    total += bands[slot_of(task, I##u)];
#endfor
    return vec2(earlier + before, total);
}

fn store(task: Task, k: u32, sums: vec4<Number>) {
#if LOAD == VECTOR && PASS != TOTALS
    if (k < task.end) {
        dst[(task.place.x + k) / 4u] = ENCODE(DST_TYPE)(sums);
    }
#else
#for LANE in 0..4
    if (k + LANE##u < task.end) {
        dst[task.place.x + (k + LANE##u) * STRIDES(0).x] = bitcast<u32>(sums[LANE]);
    }
#endfor
#endif
}

#define STEP (4u * QUADS##u * TEAM##u)

@compute @workgroup_size(WG_SIZE)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) index: u32,
) {
    let number = grid_group(group, groups);
    let task = find_task(number, index);
    let offset = task.member * 4u * QUADS##u;
#ifdef IN_PLACE
    // A surplus team must not load what the last one stores.
    let load_end = select(0u, task.end, task.is_wanted);
#else
    let load_end = task.end;
#endif
#for Q in 0..QUADS
    var bits##Q = fetch0(task.place.y, task.start + offset + Q##u * 4u, load_end);
#endfor
    var carry = Number();
#if PASS == SECOND
    for (var segment = task.member; segment < task.segment; segment += TEAM##u) {
        carry += in1[task.place.z + segment];
    }
    carry = scan_team(task, carry).y;
#endif

    for (var first = start_of(number); first < end_of(number); first += STEP) {
        var own = Number();
#for Q in 0..QUADS
        var sums##Q = unpack0(bits##Q, task.place.y, first + offset + Q##u * 4u);
        bits##Q = fetch0(task.place.y, first + STEP + offset + Q##u * 4u, load_end);
#for LANE in 0..4
        own += sums##Q[LANE];
        sums##Q[LANE] = own;
#endfor
#endfor
#if PASS == TOTALS
        carry += own;
#else
        let scanned = scan_team(task, own);
        if (task.is_wanted) {
#for Q in 0..QUADS
            store(task, first + offset + Q##u * 4u, sums##Q + (carry + scanned.x));
#endfor
        }
        carry += scanned.y;
#endif
    }
#if PASS == TOTALS
    let total = scan_team(task, carry).y;
    if (task.member == 0u && task.is_wanted) {
        dst[task.place.x + task.segment] = bitcast<u32>(total);
    }
#endif
}
