// The macros of an example, in which views 2 and 3 are bindings 2 and 3. It divides rows of
// 64 by their sums, or multiplies 64 by 64 weights by their own first row.
#define PARTS 1
#define WG_SIZE 64
#define BINDINGS 4
#define IN2_UNIT 0
#define IN3_UNIT 4
#define NUMBER_QUADS 1
#define SCALAR_QUADS 1
#define FOLD0 8
#define FIRST_GROUP0 0u
#define ROW0 64
#for V in 2..4
#define VIEW##V##_IN V
#define VIEW##V##_TYPE F32
#define VIEW##V##_LANES ONE
#define VIEW##V##_ALONG 1u
#endfor
#define VIEW2_PLACE(I) I
#define VIEW2_ROLE READ
#define VIEW3_PLACE(I) I
#define VIEW3_ROLE WRITE
#define VIEW3_EVERY 1u
#define ONCE0_0
#define PHASE0_0(S, Q)

#ifdef EXAMPLE_PRODUCT
#define TERMS 64
#define VIEWS 5
#define AHEAD0 0
#define PARTIALS_FOLD 8
#define PARTIALS_PITCH 9
#define REDUCTIONS_0 0
#define VIEW4_ROLE SUM
#define VIEW4_TYPE F32
#define WALK0 ALONG
#define PRODUCTS0 1
#define PIECE0 1
#define LANES0 8
#define LOADS0 1
#define UNROLL0 2
#define VECTORS0 1
#define WEIGHTS0_0 2
#define X0 2
#define SUM0_0 4
#define FETCHES0(S)
#define STORES0(S, Q) KEEP(3, S, INPUT(4, S, Q))
#else
#define TERMS 0
#define VIEWS 4
#define COUNT0 NUMBER(0)
#define TEAM0 32
#define WIDTH0 1
#define STEPS0 2
#define FETCHES0(S) FETCH(2, S)
#define REDUCTIONS_0 1
#define REDUCTION0_0 SUM
#define KIND0_0 f32
#define RESULT0_0(S, Q) INPUT(2, S, Q)
#define ONCE1_0
#define PHASE1_0(S, Q)
#define STORES0(S, Q) KEEP(3, S, INPUT(2, S, Q) / reduced0)
#endif
