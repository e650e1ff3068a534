// Averages each element with the next. It has two mistakes for the checker to find: a size that is
// not a multiple of 32, and a factor that does not suit integers.
//#variant type f32 vec4f i32 -> T={type}
//#variant size 48 64         -> WG_SIZE={size}
@group(0) @binding(0) var<storage, read> src: array<T>;
@group(0) @binding(1) var<storage, read_write> dst: array<T>;

@compute @workgroup_size(WG_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x + 1 < arrayLength(&src) {
        dst[id.x] = (src[id.x] + src[id.x + 1]) * 0.5;
    }
}
