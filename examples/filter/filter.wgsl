// A 3×3 filter. Each variant has its weights as constants, so none pays for the others.
//#variant filter BLUR SHARPEN EDGES -> FILTER_{filter}
//#variant color  (RGB) GRAY         -> COLOR_{color}

@group(0) @binding(0) var source: texture_2d<f32>;
// The sampler decides what lies beyond the edges.
@group(0) @binding(1) var edges: sampler;
@group(0) @binding(2) var result: texture_storage_2d<rgba8unorm, write>;

fn luminance(color: vec3<f32>) -> f32 {
    return dot(color, vec3(0.2126, 0.7152, 0.0722));
}

fn convolve(center: vec2<f32>, weights: mat3x3<f32>) -> vec3<f32> {
    let size = vec2<f32>(textureDimensions(source));
    var sum = vec3(0.0);
    for (var y = 0; y < 3; y++) {
        for (var x = 0; x < 3; x++) {
            let at = center + vec2<f32>(vec2(x, y) - 1);
            sum += weights[y][x] * textureSampleLevel(source, edges, at / size, 0).rgb;
        }
    }
    return sum;
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if any(id.xy >= textureDimensions(result)) {
        return;
    }
    let center = vec2<f32>(id.xy) + 0.5;
#if defined(FILTER_BLUR)
    var color = convolve(center, mat3x3<f32>(1, 2, 1, 2, 4, 2, 1, 2, 1)) / 16;
#elif defined(FILTER_SHARPEN)
    var color = convolve(center, mat3x3<f32>(0, -1, 0, -1, 5, -1, 0, -1, 0));
#else
    let sobel = mat3x3<f32>(-1, 0, 1, -2, 0, 2, -1, 0, 1);
    let across = convolve(center, sobel);
    let down = convolve(center, transpose(sobel));
    var color = sqrt(across * across + down * down) / 4;
#endif
#ifdef COLOR_GRAY
    color = vec3(luminance(color));
#endif
    textureStore(result, id.xy, vec4(color, textureLoad(source, id.xy, 0).a));
}
