//#variant metric (EUCLID) MANHATTAN -> {metric}
enable f16;

struct Hit { found: bool, at: vec2<i32>, cost: f16 }

@group(0) @binding(0) var<storage, read> table: array<u32>;

fn length_of(v: vec2<f32>) -> f32 {
#ifndef MANHATTAN
    return length(v);
#else
    return abs(v.x) + abs(v.y);
#endif
}

fn advance(hit: Hit, by: i32) -> Hit { return Hit(!hit.found, hit.at + by, hit.cost * 2h); }

fn flip(m: mat2x3<f32>) -> mat3x2<f32> { return transpose(m); }

fn next_random(state: ptr<function, u32>, calls: ptr<private, array<u32, 2>>) {
    *state = *state * 1664525u + 1013904223u;
    (*calls)[1] += 1u;
}

fn look_up(i: u32) -> u32 { return table[i]; }

@fragment fn shade() -> @location(0) vec4<f32> { return vec4(length_of(vec2(1.0))); }
