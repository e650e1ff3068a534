// A fused expression. The host sets the operands (see include/operands.wgsl) and spells the
// expression as macros, with a phase P for each of its REDUCTIONS and a last one for the result:
//
//   ONCEP              statements that are the same for all of a thread's quads
//   PHASEP(S, Q)       statements that compute on quad Q of a thread's step S
//   RESULTP(S, Q)      the value that they arrive at
//   REDUCTIONP, KINDP  SUM, MAX or MIN, and its type. Later phases find the outcome in reducedP.
//   USES_X             the expression calls a function of include/math/x.wgsl
//
// Without those macros it is an example, so that the template can be checked by itself.
//
//#variant example (SCALE) NORMALIZE -> {example}
//#variant walk    FLAT LINES RAGGED SHORT SINGLE COLUMN -> WALK={walk}
//#variant ends    (ANY) WHOLE_CHUNKS -> {ends}
//#variant stream  (NONE) ALONG ACROSS -> STREAM={stream}
//#variant rows    (HELD) SNUG STAGED REREAD -> {rows}
//#exclude (rows == SNUG || rows == STAGED) && walk != SINGLE
//#exclude rows == REREAD && walk != SINGLE && walk != LINES
//#exclude stream != NONE && walk != COLUMN
//#param   WG_SIZE 256
#ifndef REDUCTIONS
#define USES_EXACT
#define USES_EXPONENTIAL
#define USES_POWER
#define USES_TRIGONOMETRY
#define USES_ACTIVATIONS
#define INPUTS 1
#if defined(SNUG) || defined(STAGED)
#define STEPS 2
#endif
#define IN0_TYPE F32
#ifdef NORMALIZE
#define DST_TYPE F32
#else
#define IN0_LOAD INDEX
#define DST_TYPE F16
#endif
#define ONCE0
#define PHASE0(S, Q) let x##S##Q = INPUT(0, S, Q) * params.floats[0][0];
#define RESULT0(S, Q) x##S##Q
#if WALK == COLUMN || defined(SNUG) || defined(STAGED) || (defined(NORMALIZE) && (WALK == LINES || WALK == SINGLE))
#define REDUCTIONS 1
#define REDUCTION0 SUM
#define KIND0 f32
#define ONCE1
#define PHASE1(S, Q)
#define RESULT1(S, Q) x##S##Q / reduced0
#else
#define REDUCTIONS 0
#endif
#endif

// A 16-bit float keeps 11 bits at most, so functions may leave out the work for the last few of 24.
#if DST_TYPE == F16 || DST_TYPE == BF16
#define ROUGH
#define ROUGH_OR(SHORTER, FULL) SHORTER
#else
#define ROUGH_OR(SHORTER, FULL) FULL
#endif

#include "include/math/functions.wgsl"

#ifdef STREAM
#include "include/stream.wgsl"
#elif REDUCTIONS > 0
#include "include/reduce.wgsl"
#else
#include "include/elementwise.wgsl"

#define INPUT(K, S, Q) DECODE(IN_TYPE(K))(quad##K)

fn apply(
#for K in 0..INPUTS
    quad##K: QUAD_OF(IN_TYPE(K)),
#endfor
) -> QUAD_OF(DST_TYPE) {
    ONCE0
    PHASE0(0, 0)
    return ENCODE(DST_TYPE)(RESULT0(0, 0));
}
#endif
