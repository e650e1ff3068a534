fn products(x: u32) -> u32 { return dot4U8Packed(x, pack4xI8Clamp(unpack4xI8(x))); }
