// What a launch needs to know of its lines besides their layout.
#pragma once

struct Window {
    segment_length: u32,
    segments: u32,
    // Where the window starts in the whole line: the element's index, and the segment's number.
    first_index: u32,
    first_segment: u32,
    // For keys.wgsl, the bits to flip in a key.
    flip: u32,
    // For top-k, how many entries a run keeps, and whether they are the result.
    kept: u32,
    is_last: u32,
}

@group(0) @binding(4) var<uniform> window: Window;
