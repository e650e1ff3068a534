fn f(t: texture_depth_2d, s: sampler, at: vec2<f32>) -> f32 { return textureSampleLevel(t, s, at, 0i); }
