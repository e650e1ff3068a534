// The indices of a move of rows, which are in1.
#pragma once
#include "space.wgsl"

@group(0) @binding(3) var<storage, INDEX_ACCESS> in1: array<u32>;
@group(0) @binding(4) var<storage, read_write> fault: atomic<u32>;

// Returns the index at an address. One that is negative or needs more than 32 bits is past any table.
fn index_at(at: u32) -> u32 {
#ifdef INDEX_I64
    return select(0xffffffffu, in1[at], in1[at + 1u] == 0u);
#else
    return in1[at];
#endif
}

// In a scatter, axis 2 goes over the indices of one table.
#define INDEX_COUNT AXIS_SIZE(2)
#define INDEX_STRIDE STRIDES(2).z
