// Several operations in one launch. There are PARTS parts, and part B has the workgroups from
// FIRST_GROUPB on. Its statements run over a flat range of indices, and come as these macros:
//
//   FETCHESB(S)    a FETCH for each view that step S loads
//   ONCEP_B, PHASEP_B(S, Q), RESULTP_B(S, Q), REDUCTIONP_B, KINDP_B, REDUCTIONS_B
//                  the arithmetic, as in expression.wgsl
//   STORESB(S, Q)  a KEEP for each result that is kept
//
// If TERMS is 0, each part is rows (see include/rows.wgsl). Otherwise each has products of vectors
// that long (see include/product.wgsl). With STAGED_PITCH, every workgroup first runs one more part,
// the prologue, whose value STAGED(S, Q) is the vector, and keeps that in workgroup memory.
// views.wgsl has the macros of the bindings.
//
// Without those macros it is an example, so that the template can be checked by itself.
//
//#variant example (PLAIN) ELABORATE -> {example}
//#variant walk    (NONE) PIECES QUADS ALONG -> EXAMPLE_WALK={walk}
//#variant lanes   (ONE) QUAD GATHER -> EXAMPLE_LANES={lanes}
//#variant type    (F32) F16 -> EXAMPLE_TYPE={type}
//#variant weights (F32) F16 Q8_0 Q4_0 Q4_K Q6_K -> EXAMPLE_WEIGHTS={weights}
//#exclude weights != F32 && (walk != PIECES || lanes != QUAD || type != F32)
//#exclude walk == PIECES && lanes == ONE
#ifndef PARTS
#include "include/example.wgsl"
#endif

#include "prewgsl/grid.wgsl"
#include "views.wgsl"
#include "include/math/functions.wgsl"
#include "include/combine.wgsl"

// A macro of the part B that is being written.
#define OWN(NAME) NAME##B
// Where in its row a thread is at step S of a part.
#define COLUMN_OF(PART, S) ((thread % u32(TEAM##PART) + S##u * u32(TEAM##PART)) * u32(WIDTH##PART))
#define IN_ROW_OF(PART, S) ((S##u + 1u) * u32(TEAM##PART * WIDTH##PART) <= u32(ROW##PART) || COLUMN_OF(PART, S) < u32(ROW##PART))

fn add_products(sum: f32, a: vec4<f32>, b: vec4<f32>) -> f32 {
    return fma(a.w, b.w, fma(a.z, b.z, fma(a.y, b.y, fma(a.x, b.x, sum))));
}

// Workgroup memory is in nested arrays whose first index is mostly a constant. Runtimes clamp each
// index, and the one clamp of the second then serves many loads.
#if TERMS > 0
var<workgroup> partials: array<array<f32, PARTIALS_PITCH>, PARTIALS_FOLD>;
#endif

// A team's values meet in two rounds: a few leaders each combine FOLD of them, and then every thread combines theirs.
#for B in 0..PARTS + defined(STAGED_PITCH)
#for P in 0..REDUCTIONS_##B
var<workgroup> members##P##_##B: array<array<u32, WG_SIZE / OWN(FOLD) + 1>, OWN(FOLD)>;
var<workgroup> leaders##P##_##B: array<array<u32, WG_SIZE / OWN(TEAM)>, OWN(TEAM) / OWN(FOLD)>;
#endfor
#endfor

#ifdef STAGED_PITCH
#if WIDTH##PARTS == 4
// Quad Q of each piece is in row Q, so that neighbouring threads read neighbouring banks.
var<workgroup> staged: array<array<vec4<f32>, STAGED_PITCH>, STAGED_QUADS>;
#define STAGED_QUAD(TERM) staged[(TERM) / 4u % STAGED_QUADS##u][(TERM) / 4u / STAGED_QUADS##u]

fn stage(term: u32, values: vec4<f32>) { STAGED_QUAD(term) = values; }
fn staged_term(term: u32) -> f32 { return STAGED_QUAD(term)[term % 4u]; }
#else
var<workgroup> staged: array<f32, TERMS>;

fn stage(term: u32, values: vec4<f32>) { staged[term] = values.x; }
fn staged_term(term: u32) -> f32 { return staged[term]; }
#endif
#endif

#for NUMBER_OF_PART in 0..PARTS
#define B NUMBER_OF_PART
fn part##B(group: u32, thread: u32) {
#if TERMS > 0
#include "include/product.wgsl"
#else
    let first = (group * (WG_SIZE##u / OWN(TEAM)##u) + thread / OWN(TEAM)##u) * OWN(ROW)##u;
#define INDEX_OF(S) (first + COLUMN_OF(B, S))
#define IS_WANTED(S) (IN_ROW_OF(B, S) && INDEX_OF(S) < COUNT##B)
    let table_row = load_table_row();
#for S in 0..STEPS##B
    FETCHES##B(S)
#endfor
#include "include/rows.wgsl"
#for S in 0..STEPS##B
    if (IS_WANTED(S)) {
        STORES##B(S, 0)
    }
#endfor
#endif
}
#endfor

@compute @workgroup_size(WG_SIZE)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) index: u32,
) {
    let group = grid_group(id, groups);
    // The remainder shows the compiler that indices are in bounds.
    let thread = index % WG_SIZE##u;
#for BACK in 0..PARTS
#for P in PARTS - 1 - BACK..PARTS - BACK
    if (group >= FIRST_GROUP##P) {
        part##P(group - FIRST_GROUP##P, thread);
        return;
    }
#endfor
#endfor
}
