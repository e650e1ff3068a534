fn swap(p: ptr<function, vec2<u32>>) { (*p).yx = *p; }
