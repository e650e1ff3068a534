// values = values * factor + offset, or the same with a floor of zero.
//#variant activation (NONE) RELU -> {activation}
//#param   WG_SIZE 64

struct Params {
    count: u32,
    factor_offset: vec2<f32>,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> values: array<f32>;

@compute @workgroup_size(WG_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < params.count {
        let scaled = values[id.x] * params.factor_offset.x + params.factor_offset.y;
#ifdef RELU
        values[id.x] = max(scaled, 0.0);
#else
        values[id.x] = scaled;
#endif
    }
}
