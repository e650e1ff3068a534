fn f(t: texture_2d<f32>, s: sampler, at: vec2<f32>, texel: vec2<u32>) -> vec4<f32> {
    return textureSampleBaseClampToEdge(t, s, at) + textureLoad(t, texel, texel.x);
}
