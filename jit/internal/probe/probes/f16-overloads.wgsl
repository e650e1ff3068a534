enable f16;

fn halves(word: u32) -> vec2<f16> { return bitcast<vec2<f16>>(word); }
