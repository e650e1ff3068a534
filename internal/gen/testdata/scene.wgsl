//#variant op     ADD SUB        -> OP_{op}
//#variant shadow (NONE) SHADOW  -> {shadow}
//#variant lanes  (1) 2 4
//#param   WG_SIZE 64u
//#param   LIGHTS 2
enable f16;

struct Light { color: vec3f, kind: u32, half: vec3<f16> }
struct Params { count: u32, scale: vec3f, shift: i32, turn: mat3x3f, @size(24) gap: f16, lights: array<Light, 2> }
struct Lamps { all: array<vec4f, LIGHTS> }
struct List { length: atomic<u32>, items: array<vec3f> }

@group(0) @binding(0) var<storage> params: Params;
@group(0) @binding(1) var<storage, read_write> list: List;
@group(0) @binding(2) var<uniform> lamps: Lamps;
@group(2) @binding(0) var image: texture_storage_2d<rgba8unorm, write>;
#ifdef SHADOW
@group(2) @binding(1) var depth: texture_depth_2d;
@group(2) @binding(2) var compare: sampler_comparison;
#endif

@vertex fn vs(@location(0) at: vec3f, @builtin(vertex_index) i: u32, @location(3) id: u32) -> @builtin(position) vec4f {
    return vec4f(at * params.scale, 1);
}

@fragment fn fs() -> @location(0) vec4f {
#ifdef SHADOW
    return vec4f(textureSampleCompare(depth, compare, vec2f(), params.scale.x));
#else
    return lamps.all[0];
#endif
}

// This is not valid WGSL until a host says what its device has.
@compute @workgroup_size(min(WG_SIZE, DEVICE_WORKGROUP_THREADS)) fn cs() {
#ifdef DEVICE_SUBGROUPS
    atomicAdd(&list.length, 2u);
#endif
    textureStore(image, vec2u(), vec4f(list.items[0], 1));
}
