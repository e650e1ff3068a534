// Merges the parts that a workgroup's TEAMS teams have for each of ROWS rows. A team has TEAM quads.
#pragma once
#include "softmax.wgsl"

// A driver clamps each index. With an array for each, the constant ones then cost nothing.
var<workgroup> peaks: array<array<f32, TEAMS>, ROWS>;
var<workgroup> totals: array<array<f32, TEAMS>, ROWS>;
var<workgroup> sums: array<array<array<vec4<f32>, TEAM>, TEAMS>, ROWS>;

fn publish(row: u32, team: u32, quad: u32, part: Part) {
    sums[row][team][quad] = part.sum;
    if (quad == 0u) {
        peaks[row][team] = part.peak;
        totals[row][team] = part.total;
    }
}

// A barrier has to come between publish and this.
fn merge_teams(row: u32, quad: u32) -> Part {
    var part = Part(vec4(0.0), LOWEST_PEAK, 0.0);
#for T in 0..TEAMS
    part.peak = max(part.peak, peaks[row][T]);
#endfor
#for T in 0..TEAMS
    let weight##T = exp2(peaks[row][T] - part.peak);
    part.total += weight##T * totals[row][T];
    part.sum += weight##T * sums[row][T][quad];
#endfor
    return part;
}
