// dst = in0 op in1, element by element. Broadcasting is a stride of zero, so it isn't seen here.
//
//#variant op    ADD SUB MUL DIV                -> OP_{op}
//#variant type  F32 F16                        -> TYPE={type}
//#variant alias (DEFAULT) INPLACE OVERLAP BOTH -> {alias}
//#variant walk  FLAT LINES RAGGED SHORT SINGLE -> WALK={walk}
//#param   WG_SIZE 256 tune 128 512
#define INPUTS 2
#define DST_TYPE TYPE
#define IN0_TYPE TYPE
#define IN1_TYPE TYPE

#if defined(INPLACE) || defined(BOTH)
#define IN0_LOAD SELF
#endif
#if defined(OVERLAP) || defined(BOTH)
#define IN1_LOAD SELF
#endif

#include "include/elementwise.wgsl"
#ifdef OP_DIV
#include "include/math/quotient.wgsl"
#endif

fn apply(left: QUAD_OF(TYPE), right: QUAD_OF(TYPE)) -> QUAD_OF(TYPE) {
    let a = DECODE(TYPE)(left);
    let b = DECODE(TYPE)(right);
#if defined(OP_ADD)
    return ENCODE(TYPE)(a + b);
#elif defined(OP_SUB)
    return ENCODE(TYPE)(a - b);
#elif defined(OP_MUL)
    return ENCODE(TYPE)(a * b);
#elif defined(OP_DIV) && TYPE == F16
    return ENCODE(TYPE)(divide_halves(a, b));
#elif defined(OP_DIV)
    return ENCODE(TYPE)(divide_f32(a, b));
#endif
}
