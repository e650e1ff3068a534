// move_piece for rows.wgsl, where the destination is quantized. Four threads share a block, so that
// their loads and stores lie side by side. Member M stores word M of each of the block's chunks.
#define DST_CHUNKS BLOCK_CHUNKS(DST_TYPE)
#define DST_LENGTH BLOCK_LENGTH(DST_TYPE)##u

struct Share {
    scale: u32, // of a grouped block: an f16, in the low bits
    words: array<u32, DST_CHUNKS>,
}

#if !IS_QUANTIZED(IN0_TYPE)
#include "quantize.wgsl"
#else
fn make_share(row: u32, k: u32, local: u32, wanted: bool) -> Share {
    let number = (row + k) / DST_LENGTH;
    var share: Share;
    if (!wanted) {
        return share;
    }
#if IS_GROUPED(DST_TYPE)
    share.scale = SCALE_WORD(0, params.lead.y, number) >> (number % 2u * 16u);
#endif
#for CHUNK in 0..DST_CHUNKS
    share.words[CHUNK] = in0[params.lead.y + FIRST_CHUNK(DST_TYPE, number) + CHUNK##u][local % 4u];
#endfor
    return share;
}
#endif

fn move_piece(place: vec3<u32>, k: u32, local: u32, wanted: bool) {
    let share = make_share(place.y, k, local, wanted);
    if (!wanted) {
        return;
    }
    let number = (place.x + k) / DST_LENGTH;
    let member = local % 4u;
#for CHUNK in 0..DST_CHUNKS
    atomicStore(&dst[(params.lead.x + FIRST_CHUNK(DST_TYPE, number) + CHUNK##u) * 4u + member], share.words[CHUNK]);
#endfor
#if IS_GROUPED(DST_TYPE)
    if (member == 0u) {
        store_half((params.lead.x + scale_chunk(number, DST_CHUNKS##u)) * 4u + scale_word(number), number % 2u, share.scale);
    }
#endif
}
