// Moves each spark, and appends those that still burn to the next list. The list so stays without gaps,
// and its length, which only the device knows, sizes the next launch.
#include "prewgsl/grid.wgsl"

const WORKGROUP = 64u;

struct Spark {
    position: vec3<f32>,
    velocity: vec3<f32>,
    steps_left: u32,
}

struct Params {
    gravity: vec3<f32>,
    seconds: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> sparks: array<Spark>;
@group(0) @binding(2) var<storage, read> count: u32;
@group(0) @binding(3) var<storage, read_write> next_sparks: array<Spark>;
@group(0) @binding(4) var<storage, read_write> next_count: atomic<u32>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let i = grid_thread(id, groups, WORKGROUP);
    if i >= count {
        return;
    }
    var spark = sparks[i];
    spark.velocity += params.gravity * params.seconds;
    spark.position += spark.velocity * params.seconds;
    spark.steps_left -= 1u;
    if spark.steps_left > 0u && spark.position.y >= 0.0 {
        next_sparks[atomicAdd(&next_count, 1u)] = spark;
    }
}
