// Subgroups and subgroup matrices, which no pass can remove.
enable f16, subgroups;
enable chromium_experimental_subgroup_matrix;
diagnostic(off, chromium.subgroup_matrix_uniformity);

const SIDE = 16;

@group(0) @binding(0) var<storage> weights: array<f16>;
@group(0) @binding(1) var<storage, read_write> sums: array<f32>;

@compute @workgroup_size(32)
fn main(@builtin(subgroup_invocation_id) lane: u32, @builtin(subgroup_size) lanes: u32) {
    let left = subgroupMatrixLoad<subgroup_matrix_left<f16, SIDE, SIDE>>(&weights, 0u, false, SIDE);
    let right = subgroupMatrixLoad<subgroup_matrix_right<f16, SIDE, SIDE>>(&weights, 256u, true, SIDE);
    var tiles: array<subgroup_matrix_result<f32, SIDE, SIDE>, 2>;
    tiles[0] = subgroupMatrixMultiplyAccumulate(left, right, tiles[1]);
    subgroupMatrixStore(&sums, 0u, tiles[0], false, SIDE);

    let total = subgroupAdd(sums[lane]) + subgroupShuffleXor(sums[0], 1) + subgroupBroadcast(sums[1], 3);
    if subgroupElect() {
        sums[0] = total / f32(lanes);
    }
}
