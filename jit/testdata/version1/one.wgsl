//#param ROUNDS 20000 tune 1
@group(0) @binding(0) var<storage, read_write> x: array<f32>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
    var noise = id.x;
    for (var i = 0; i < ROUNDS; i++) { noise = (noise ^ (noise >> 7)) * 1664525 + 1; }
    if noise != 0 || x[id.x] >= 0 { x[id.x] *= 2; }
}
