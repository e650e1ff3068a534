// Each thread averages the 3×3 numbers around one of an n×n image.
@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read_write> o: array<f32>;
@group(0) @binding(2) var<uniform> n: u32;

@compute @workgroup_size(SIDE, SIDE)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    var sum = 0.0;
    for (var y = -1; y <= 1; y++) {
        for (var x = -1; x <= 1; x++) {
            let near = vec2<i32>(id.xy) + vec2(x, y);
            if all(near >= vec2(0)) && all(near < vec2(i32(n))) {
                sum += a[near.y * i32(n) + near.x];
            }
        }
    }
    o[id.y * n + id.x] = sum / 9.0;
}
