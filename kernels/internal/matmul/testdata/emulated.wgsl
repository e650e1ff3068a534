// Subgroup matrices in plain WGSL, for subgroups of 32 consecutive threads. An operand is only its place in
// tiles, which is enough since no barrier comes between its load and its use. A thread has half a row of sums.
struct Operand { band: u32, offset: u32, pitch: u32 }
alias Sums = array<vec4<f32>, 2>;

fn multiply(thread: u32, left: Operand, right: Operand, before: Sums) -> Sums {
    var sums = before;
    // A limit that the compiler can't know keeps it from unrolling this, which would take it seconds.
    for (var i = 0u; i < 16u + params.zero; i++) {
        let a = tiles[left.band][left.offset + thread % 32u / 2u * left.pitch + i % 2u];
        let b = tiles[right.band][right.offset + (thread % 2u * 8u + i / 2u) * right.pitch + i % 2u];
#for W in 0..4
        sums[i / 8u][i / 2u % 4u] += dot(unpack2x16float(a[W]), unpack2x16float(b[W]));
#endfor
    }
    return sums;
}

fn store_sums(thread: u32, band: u32, offset: u32, sums: Sums, pitch: u32) {
    let at = offset + thread % 32u / 2u * pitch + thread % 2u * 2u;
    tiles[band][at] = bitcast<vec4<u32>>(sums[0]);
    tiles[band][at + 1u] = bitcast<vec4<u32>>(sums[1]);
}
