@group(0) @binding(0) var<uniform> unpadded: array<u32, 4>;
