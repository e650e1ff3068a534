fn sum(p: ptr<function, vec2<u32>>) -> u32 { return p.x + p[1]; }
