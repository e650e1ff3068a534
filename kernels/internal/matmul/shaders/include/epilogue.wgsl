// Operations that are fused with a product, and take the place of its stores. Their macros are those of
// part 0 in fused.wgsl, and their bindings and views are numbered after the product's own.
#pragma once
#define params fused_params
#include "views.wgsl"
#include "include/math/functions.wgsl"

#define INDEX_OF(S) index

// The loads come before the test, so that a compiler can make those of several calls at once.
// View 2 is the sums.
fn finish(index: u32, sums: vec4<f32>, is_wanted: bool) {
    let table_row = 0u;
    let bits2_0 = bitcast<vec4<u32>>(sums);
    FETCHES0(0)
    ONCE0_0
    PHASE0_0(0, 0)
    if (is_wanted) {
        STORES0(0, 0)
    }
}
#undef params
