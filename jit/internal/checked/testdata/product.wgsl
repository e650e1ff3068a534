// This squares an n×n matrix. A workgroup takes a tile of the result, and a thread 4×4 numbers of it.
@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read_write> o: array<f32>;
@group(0) @binding(2) var<uniform> n: u32;

const TILE = 4u * SIDE;

var<workgroup> left: array<array<f32, SIDE>, TILE>;
var<workgroup> right: array<array<f32, TILE>, SIDE>;

@compute @workgroup_size(SIDE, SIDE)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_id) at: vec3<u32>) {
    let corner = group.xy * TILE;
    var sums: array<array<f32, 4>, 4>;
    for (var start = 0u; start < n; start += SIDE) {
        for (var i = 0u; i < 4u; i++) {
            left[at.y + i * SIDE][at.x] = a[(corner.y + at.y + i * SIDE) * n + start + at.x];
            right[at.y][at.x + i * SIDE] = a[(start + at.y) * n + corner.x + at.x + i * SIDE];
        }
        workgroupBarrier(); // The tiles are there.
        for (var k = 0u; k < SIDE; k++) {
            for (var row = 0u; row < 4u; row++) {
                for (var column = 0u; column < 4u; column++) {
                    sums[row][column] += left[at.y + row * SIDE][k] * right[k][at.x + column * SIDE];
                }
            }
        }
        workgroupBarrier(); // The tiles are used up.
    }
    for (var y = 0u; y < 4u; y++) {
        for (var x = 0u; x < 4u; x++) {
            o[(corner.y + at.y + y * SIDE) * n + corner.x + at.x + x * SIDE] = sums[y][x];
        }
    }
}
