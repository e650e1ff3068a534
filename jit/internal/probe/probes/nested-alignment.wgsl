// A runtime that forgets the @align puts inner at byte 4, which it refuses in a uniform.
struct Inner { @align(16) x: u32 }
struct Outer { first: u32, inner: Inner }

@group(0) @binding(0) var<uniform> outer: Outer;
