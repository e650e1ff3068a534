// Subgroup matrices and shuffles in plain WGSL, for subgroups of 32 consecutive threads. A thread has half a
// row of the sums, and that row of a left operand. A right operand is only its place in tiles.
alias Left = array<vec4<u32>, 2>;
struct Right { offset: u32, pitch: u32, is_row_major: bool }
alias Sums = array<vec4<f32>, 2>;

fn own_row(thread: u32, offset: u32, pitch: u32) -> u32 { return offset + thread % 32u / 2u * pitch; }

fn load_left(thread: u32, offset: u32, pitch: u32) -> Left {
    let at = own_row(thread, offset, pitch);
    return Left(tiles[at], tiles[at + 1u]);
}

fn by_rows(offset: u32, pitch: u32) -> Right { return Right(offset, pitch, true); }
fn by_columns(offset: u32, pitch: u32) -> Right { return Right(offset, pitch, false); }

fn half_in(chunk: vec4<u32>, i: u32) -> f32 { return unpack2x16float(chunk[i / 2u % 4u] >> (i % 2u * 16u)).x; }

fn multiply(thread: u32, left: Left, right: Right, before: Sums) -> Sums {
    var sums = before;
    // A limit that the compiler can't know keeps it from unrolling this, which would take it seconds.
    for (var i = 0u; i < 128u + params.zero; i++) {
        let k = i % 16u;
        let column = thread % 2u * 8u + i / 16u;
        let at = select(vec2(column, k), vec2(k, column), right.is_row_major);
        sums[i / 64u][i / 16u % 4u] += half_in(select(left[0], left[1], k >= 8u), k) * half_in(tiles[right.offset + at.x * right.pitch + at.y / 8u], at.y);
    }
    return sums;
}

fn load_sums(thread: u32, offset: u32, pitch: u32) -> Sums {
    let at = own_row(thread, offset, pitch) + thread % 2u * 2u;
    return Sums(bitcast<vec4<f32>>(tiles[at]), bitcast<vec4<f32>>(tiles[at + 1u]));
}

fn store_sums(thread: u32, offset: u32, sums: Sums, pitch: u32) {
    let at = own_row(thread, offset, pitch) + thread % 2u * 2u;
    tiles[at] = bitcast<vec4<u32>>(sums[0]);
    tiles[at + 1u] = bitcast<vec4<u32>>(sums[1]);
}

var<workgroup> shuffled: array<f32, WG_SIZE>;

fn shuffle(thread: u32, value: f32, mask: u32) -> f32 {
    workgroupBarrier();
    shuffled[thread] = value;
    workgroupBarrier();
    return shuffled[thread ^ mask];
}
