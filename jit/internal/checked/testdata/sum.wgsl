// Each workgroup sums a row of n numbers, by a tree in workgroup memory.
@group(0) @binding(0) var<storage, read> a: array<f32>;
@group(0) @binding(1) var<storage, read_write> o: array<f32>;
@group(0) @binding(2) var<uniform> n: u32;

var<workgroup> sums: array<f32, THREADS>;

fn sum_of_all(own: f32, lane: u32) -> f32 {
    sums[lane] = own;
    workgroupBarrier(); // The sums are there.
    for (var half = THREADS / 2u; half > 0u; half /= 2u) {
        if lane < half {
            sums[lane] += sums[lane + half];
        }
        workgroupBarrier(); // The level is done.
    }
    return sums[0];
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    var own = 0.0;
    for (var i = lane; i < n; i += THREADS) {
        own += a[group.x * n + i];
    }
    let sum = sum_of_all(own, lane);
    if lane == 0u {
        o[group.x] = sum;
    }
}
