// The baseline for products and rows: one result a thread, with each element found by itself.
// Quantized weights are in ggml's layout.
//
//#variant op   MUL_MAT GET_ROWS SET_ROWS -> OP={op}
//#variant type F32 F16 Q8_0 Q4_0         -> TYPE={type}
#include "prewgsl/grid.wgsl"

// Strides are those of the axes [outer, inner, row].
struct Params {
    a_strides: vec3<u32>,
    b_strides: vec3<u32>,
    // The result is [outer, inner, n, m], and each matrix of a serves `spread` of the inner axis.
    m: u32,
    n: u32,
    inner: u32,
    spread: u32,
    k: u32,
    count: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> a: array<u32>;
@group(0) @binding(2) var<storage, read> b: array<u32>;
@group(0) @binding(3) var<storage, read_write> dst: array<f32>;

fn half_at(at: u32) -> f32 { return unpack2x16float(a[at / 2u] >> (at % 2u * 16u)).x; }

fn element(at: u32) -> f32 {
#if TYPE == F32
    return bitcast<f32>(a[at]);
#elif TYPE == F16
    return half_at(at);
#elif TYPE == Q8_0
    let byte = at / 32u * 34u + 2u + at % 32u;
    return half_at(at / 32u * 17u) * f32(extractBits(bitcast<i32>(a[byte / 4u]), byte % 4u * 8u, 8u));
#else
    let byte = at / 32u * 18u + 2u + at % 16u;
    return half_at(at / 32u * 9u) * (f32(extractBits(a[byte / 4u], byte % 4u * 8u + at / 16u % 2u * 4u, 4u)) - 8.0);
#endif
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let i = grid_thread(id, groups, 256u);
    if (i >= params.count) {
        return;
    }
    let along = i % params.m;
    let row = i / params.m % params.n;
#if OP == GET_ROWS
    dst[i] = element(b[row] * params.m + along);
#elif OP == SET_ROWS
    dst[b[row] * params.m + along] = element(i);
#else
    let inner = i / params.m / params.n % params.inner;
    let outer = i / params.m / params.n / params.inner;
    let a_row = dot(vec3(outer, inner / params.spread, along), params.a_strides);
    let b_row = dot(vec3(outer, inner, row), params.b_strides);
    var sum = 0.0;
    for (var k = 0u; k < params.k; k++) {
        sum += element(a_row + k) * bitcast<f32>(b[b_row + k]);
    }
    dst[i] = sum;
#endif
}
