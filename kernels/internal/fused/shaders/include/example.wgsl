// The macros of an example, in which view 0 is binding 0 and view 1 is binding 1. It divides rows of
// 64 by their sums, or multiplies 64 by 64 weights by their own first row.
#define PARTS 1
#define WG_SIZE 64
#define INPUTS 2
#define IN0_UNIT 0
#define IN1_UNIT 4
#define NUMBER_QUADS 1
#define SCALAR_QUADS 1
#define FOLD0 8
#define FIRST_GROUP0 0u
#define ROW0 64
#for V in 0..2
#define VIEW##V##_IN V
#define VIEW##V##_TYPE F32
#define VIEW##V##_LANES ONE
#define VIEW##V##_ALONG 1u
#endfor
#define VIEW0_PLACE(I) I
#define VIEW0_ROLE LOAD
#define VIEW1_PLACE(I) I
#define VIEW1_ROLE STORE
#define VIEW1_EVERY 1u
#define ONCE0_0
#define PHASE0_0(S, Q)

#ifdef EXAMPLE_PRODUCT
#define TERMS 64
#define VIEWS 3
#define AHEAD0 0
#define PARTIALS_FOLD 8
#define PARTIALS_PITCH 9
#define REDUCTIONS_0 0
#define VIEW2_ROLE SUM
#define VIEW2_TYPE F32
#define WALK0 ALONG
#define PRODUCTS0 1
#define PIECE0 1
#define LANES0 8
#define LOADS0 1
#define UNROLL0 2
#define VECTORS0 1
#define WEIGHTS0_0 0
#define X0 0
#define SUM0_0 2
#define FETCHES0(S)
#define STORES0(S, Q) STORE(1, S, INPUT(2, S, Q))
#else
#define TERMS 0
#define VIEWS 2
#define COUNT0 NUMBER(0)
#define TEAM0 32
#define WIDTH0 1
#define STEPS0 2
#define FETCHES0(S) FETCH(0, S)
#define REDUCTIONS_0 1
#define REDUCTION0_0 SUM
#define KIND0_0 f32
#define RESULT0_0(S, Q) INPUT(0, S, Q)
#define ONCE1_0
#define PHASE1_0(S, Q)
#define STORES0(S, Q) STORE(1, S, INPUT(0, S, Q) / reduced0)
#endif
