// dst = in0, with a cast if their types differ, or dst = params.fill if there is no source.
// Without a cast no float is decoded, so every bit pattern survives.
//
//#variant from  F32 F16 BF16 I32 I16 NONE      -> IN0_TYPE={from}
//#variant to    F32 F16 BF16 I32 I16           -> DST_TYPE={to}
//#variant walk  FLAT LINES RAGGED SHORT SINGLE -> WALK={walk}
//#variant load  (GATHER) VECTOR SHIFTED SPLAT  -> IN0_LOAD={load}
//#variant store (DIRECT) ALONG DOWN            -> TILED={store}
//#exclude load != GATHER && (walk == SINGLE || from == NONE)
//#exclude store != DIRECT && (walk == FLAT || walk == SINGLE)
//#exclude load == SHIFTED && (from == F32 || from == I32) != (to == F32 || to == I32)
//#derive  store != DIRECT && walk != SHORT -> STEPS=2
//#derive  store != DIRECT && walk == RAGGED -> ROTATED
//#exclude from != to && from != NONE && (from == I16 || to == I16)
//#exclude (from == I32 && (to == F16 || to == BF16)) || (to == I32 && (from == F16 || from == BF16))
//#param   WG_SIZE 256 tune 128 512
#if IN0_TYPE == NONE
#define INPUTS 0
#else
#define INPUTS 1
#endif

#include "include/elementwise.wgsl"
#if IN0_TYPE == F32 && DST_TYPE == I32
#include "include/math/bits.wgsl"
#endif

#if IN0_TYPE == NONE
fn apply() -> QUAD_OF(DST_TYPE) {
    return QUAD_FROM(DST_TYPE)(vec4(params.fill));
}
#else
fn apply(quad: QUAD_OF(IN0_TYPE)) -> QUAD_OF(DST_TYPE) {
#if IN0_TYPE == DST_TYPE
    return quad;
#elif DST_TYPE == I32
    return encode_I32(truncate_to_i32(DECODE(IN0_TYPE)(quad)));
#else
    return ENCODE(DST_TYPE)(vec4<f32>(DECODE(IN0_TYPE)(quad)));
#endif
}
#endif
