// A soft max that is taken in parts. Scores are in units of log 2. A part has a peak that none of
// its scores exceeds, the total of exp2(score - peak), and the sums of its values with those weights.
#pragma once
#include "packing.wgsl"

// These stand in for -∞, which a compiler may assume away. A hidden score is so far below any peak
// that its weight is zero.
const HIDDEN = -1e38f;
const LOWEST_PEAK = -1e37f;

#define VALUE_QUADS ((VALUE_DIM##u + 3u) / 4u)
// In memory, a part is its sums and then a quad with its peak and total.
#define PART_QUADS (VALUE_QUADS + 1u)

// A query that sees nothing gets zeros.
fn average(sums: vec4<f32>, total: f32) -> vec4<f32> { return select(sums / total, vec4(0.0), total == 0.0); }

// Merges COUNT parts that lie in the workgroup's peaks, totals and sums, from the given indices on.
// It declares peak, total and sum.
#define MERGE_PARTS(COUNT, FIRST, FIRST_SUM, SUM_STEP) \
    var peak = LOWEST_PEAK; \
    for (var i = 0u; i < COUNT; i++) { peak = max(peak, peaks[FIRST + i]); } \
    var total = 0.0; \
    var sum = vec4(0.0); \
    for (var i = 0u; i < COUNT; i++) { \
        let weight = exp2(peaks[FIRST + i] - peak); \
        total += weight * totals[FIRST + i]; \
        sum += weight * sums[FIRST_SUM + i * SUM_STEP]; \
    }
