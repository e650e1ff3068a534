fn rounded(x: f32) -> f32 { return quantizeToF16(x); }
