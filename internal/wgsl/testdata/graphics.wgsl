// A vertex and a fragment stage, with every sort of texture.
diagnostic(off, derivative_uniformity);

struct Camera { view: mat4x4f, tint: vec3f, layer: u32 }

struct Varyings {
    @builtin(position) @invariant position: vec4f,
    @location(0) @interpolate(perspective, centroid) uv: vec2f,
    @location(1) @interpolate(flat) instance: u32,
}

struct Targets {
    @location(0) colour: vec4f,
    @builtin(frag_depth) depth: f32,
}

@group(0) @binding(0) var<uniform> camera: Camera;
@group(1) @binding(0) var linear: sampler;
@group(1) @binding(1) var shadow_sampler: sampler_comparison;
@group(1) @binding(2) var albedo: texture_2d_array<f32>;
@group(1) @binding(3) var shadows: texture_depth_2d;
@group(1) @binding(4) var sky: texture_cube<f32>;
@group(1) @binding(5) var ids: texture_multisampled_2d<u32>;
@group(1) @binding(6) var hits: texture_storage_2d<r32uint, read_write>;
@group(1) @binding(7) var video: texture_external;

const CORNERS = array(vec2(-1, -1), vec2(3, -1), vec2(-1, 3.0));

@vertex
fn place(@builtin(vertex_index) corner: u32, @builtin(instance_index) instance: u32, @location(0) height: f32) -> Varyings {
    let lift = textureSampleLevel(sky, linear, vec3(0, 1, 0), 0).r;
    return Varyings(camera.view * vec4(CORNERS[corner], height + lift, 1), CORNERS[corner] / 2 + 0.5, instance);
}

fn layered(image: texture_2d_array<f32>, how: sampler, uv: vec2f) -> vec4f {
    let size = vec2f(textureDimensions(image, 0));
    return textureSample(image, how, uv, camera.layer, vec2(1, -1)) + textureSampleGrad(image, how, uv / size, 0, dpdx(uv), dpdyFine(uv));
}

@fragment
fn shade(in: Varyings, @builtin(front_facing) front: bool, @builtin(sample_index) sample: u32) -> Targets {
    let pixel = vec2i(in.position.xy);
    if !front || textureLoad(ids, pixel, sample).x != in.instance {
        discard;
    }
    textureStore(hits, pixel, textureLoad(hits, pixel) + 1);
    let lit = textureSampleCompare(shadows, shadow_sampler, in.uv, in.position.z) + textureGather(shadows, linear, in.uv).w;
    var out: Targets;
    out.colour = layered(albedo, linear, in.uv) * vec4(camera.tint * lit, 1) + textureSampleBaseClampToEdge(video, linear, in.uv);
    out.depth = textureGather(1, sky, linear, camera.tint).x / f32(textureNumLayers(albedo));
    return out;
}
