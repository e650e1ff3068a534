// A soft max that is taken in parts. Scores are in units of log 2. A part has a peak that none of
// its scores exceeds by much, the total of exp2(score - peak), and the sums of its values with those weights.
#pragma once
#include "packing.wgsl"

// These stand in for -∞, which a compiler may assume away. A hidden score is so far below any peak
// that its weight is zero.
const HIDDEN = -1e38f;
const LOWEST_PEAK = -1e37f;

#define VALUE_QUADS ((VALUE_DIM##u + 3u) / 4u)
// In memory, a part is its sums and then a quad with its peak and total.
#define PART_QUADS (VALUE_QUADS + 1u)

// One quad of a part.
struct Part { sum: vec4<f32>, peak: f32, total: f32 }

// A query that sees nothing gets zeros.
fn average(part: Part) -> vec4<f32> { return select(part.sum / part.total, vec4(0.0), part.total == 0.0); }
