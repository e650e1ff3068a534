// An iteration space with up to two inputs, as launch.Bind describes it. Each vector has the
// destination in x and the inputs in y and z.
// Addresses count elements from the start of a binding.
#pragma once

struct Params {
    origin: vec3<u32>,
    rank: u32,
    // For a quantized operand, the 16-byte chunks of its binding that come before address 0.
    lead: vec3<u32>,
    // The work items of the launch.
    count: u32,
    // A product may be cut into slices along k, each with its own sums, slice_stride apart.
    slices: u32,
    slice_length: u32,
    slice_stride: u32,
    accumulate: u32,
    // A table may be bound a window at a time.
    first_row: u32,
    table_rows: u32,
    // A zero that the compiler can't fold.
    zero: u32,
    // Each has the three strides, then a size.
    axes: array<vec4<u32>, 12>,
}

@group(0) @binding(0) var<uniform> params: Params;

#define AXIS_SIZE(AXIS) params.axes[AXIS].w
#define STRIDES(AXIS) params.axes[AXIS].xyz

fn divide_up(n: u32, by: u32) -> u32 { return (n + by - 1u) / by; }

// Takes the next digit, in the given base, off a flat index.
fn take(index: ptr<function, u32>, base: u32) -> u32 {
    if (base == 1u) {
        return 0u;
    }
    let whole = *index;
    *index = whole / base;
    return whole - *index * base;
}

// Returns the addresses at a flat index over the axes from first on.
fn locate(index: u32, first: u32) -> vec3<u32> {
    var rest = index;
    var place = params.origin;
    var axis = first;
    for (; axis + 1u < params.rank; axis++) {
        place += take(&rest, AXIS_SIZE(axis)) * STRIDES(axis);
    }
    return place + rest * STRIDES(axis);
}
