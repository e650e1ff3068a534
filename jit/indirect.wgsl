// Turns the counts of an indirect launch into its grid. WebGPU would skip a launch that is over the
// limit in silence, so this raises a fault for one.
struct Params {
    first: u32,
    // The threads of a workgroup, or zero if there are three counts of workgroups.
    threads: u32,
    per_axis: u32,
    // The most workgroups in all, if the kernel can see a grid that is folded. Otherwise zero.
    most_folded: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> counts: array<u32>;
@group(0) @binding(2) var<storage, read_write> grid: vec3<u32>;
@group(0) @binding(3) var<storage, read_write> too_many: u32;

fn divide_up(n: u32, by: u32) -> u32 {
    return n / by + min(n % by, 1u);
}

@compute @workgroup_size(1)
fn main() {
    var size = vec3(counts[params.first], 1u, 1u);
    var fits = true;
    if params.threads == 0u {
        size.y = counts[params.first + 1u];
        size.z = counts[params.first + 2u];
    } else {
        size.x = divide_up(size.x, params.threads);
        if size.x > params.per_axis {
            size.y = divide_up(size.x, params.per_axis);
            size.x = divide_up(size.x, size.y);
            fits = size.x <= params.most_folded / size.y;
        }
    }
    if any(size == vec3(0u)) {
        size = vec3(0u);
    } else if !fits || any(size > vec3(params.per_axis)) {
        too_many = 1u;
        size = vec3(0u);
    }
    grid = size;
}
