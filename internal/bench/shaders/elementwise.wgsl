// The baseline for element-wise work: one element a thread, found from its flat index by division.
//
//#variant op   ADD SUB MUL DIV CPY FILL -> OP={op}
//#variant from F32 F16 BF16             -> FROM={from}
//#variant to   F32 F16 BF16             -> TO={to}
#include "prewgsl/grid.wgsl"

struct View {
    shape: vec4<u32>,
    strides: vec4<u32>,
    offset: u32,
}

struct Params {
    dst: View,
    a: View,
    b: View,
    count: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> a: array<u32>;
@group(0) @binding(2) var<storage, read> b: array<u32>;
#if TO == F32
@group(0) @binding(3) var<storage, read_write> dst: array<f32>;
#else
@group(0) @binding(3) var<storage, read_write> dst: array<atomic<u32>>;
#endif

fn address(view: View, index: vec4<u32>) -> u32 {
    return view.offset + dot(index % view.shape, view.strides);
}

#if FROM == F32
#define LOAD(SOURCE, AT) bitcast<f32>(SOURCE[AT])
#elif FROM == F16
#define LOAD(SOURCE, AT) unpack2x16float(SOURCE[AT / 2u])[AT % 2u]
#else
#define LOAD(SOURCE, AT) bitcast<f32>((SOURCE[AT / 2u] >> (AT % 2u * 16u)) << 16u)
#endif

fn store(at: u32, value: f32) {
#if TO == F32
    dst[at] = value;
#else
#if TO == F16
    let bits = pack2x16float(vec2(value, 0.0));
#else
    let bits = bitcast<u32>(value) >> 16u;
#endif
    let shift = at % 2u * 16u;
    atomicXor(&dst[at / 2u], (atomicLoad(&dst[at / 2u]) ^ (bits << shift)) & (0xffffu << shift));
#endif
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let i = grid_thread(id, groups, 256u);
    if (i >= params.count) {
        return;
    }
    let shape = params.dst.shape;
    let index = vec4(i) / vec4(shape.y * shape.z * shape.w, shape.z * shape.w, shape.w, 1u) % shape;
    let a_at = address(params.a, index);
    let b_at = address(params.b, index);
#if OP == ADD
    let value = LOAD(a, a_at) + LOAD(b, b_at);
#elif OP == SUB
    let value = LOAD(a, a_at) - LOAD(b, b_at);
#elif OP == MUL
    let value = LOAD(a, a_at) * LOAD(b, b_at);
#elif OP == DIV
    let value = LOAD(a, a_at) / LOAD(b, b_at);
#elif OP == CPY
    let value = LOAD(a, a_at);
#else
    let value = 1.0;
#endif
    store(params.dst.offset + dot(index, params.dst.strides), value);
}
