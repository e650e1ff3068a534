// Operations that are fused with a product, and take the place of its stores. Their macros are those of
// part 0 in fused.wgsl, and their bindings and views are numbered after the product's own.
#pragma once
#define params fused_params
#include "views.wgsl"
#include "include/math/functions.wgsl"

#define INDEX_OF(S) fetched.index

// The loads are a step of their own, so that a thread can have those for several sums on their way.
#define FETCH(V, S) bits##V##_##S: QUAD_OF(VIEW_TYPE(V)),
struct Fetched { index: u32, FETCHES0(0) }

fn fetch_for(index: u32) -> Fetched {
#define FETCH(V, S) fetch##V(index, 0u),
    return Fetched(index, FETCHES0(0));
}

// View 2 is the sums.
fn finish(fetched: Fetched, sums: vec4<f32>) {
#define FETCH(V, S) let bits##V##_##S = fetched.bits##V##_##S;
    let table_row = 0u;
    let bits2_0 = bitcast<vec4<u32>>(sums);
    FETCHES0(0)
    ONCE0_0
    PHASE0_0(0, 0)
    STORES0(0, 0)
}
#undef params
