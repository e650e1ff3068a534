// The macros of an example, which the axes in fused.wgsl vary. It loads view 2 and stores view 3.
// In between it divides rows by their sums, or multiplies by the weights in view 5.
// The ELABORATE one has ragged rows, a prologue and a store to a row of a table.
#ifdef EXAMPLE_WALK
#define WALK0 EXAMPLE_WALK
#else
#define WALK0 NONE
#endif
#ifndef EXAMPLE_LANES
#define EXAMPLE_LANES ONE
#endif
#ifndef EXAMPLE_WEIGHTS
#define EXAMPLE_WEIGHTS F32
#endif
#ifdef EXAMPLE_TYPE
#define ROW_INDEX_WORDS 2
#else
#define EXAMPLE_TYPE F32
#define ROW_INDEX_WORDS 1
#endif

#define PARTS 1
#define WG_SIZE 64
#define BINDINGS 5
#define VIEWS 8
#define NUMBER_QUADS 1
#define SCALAR_QUADS 1
#define FIRST_GROUP0 0u

#for V in 2..8
#define VIEW##V##_PLACE(I) I
#define VIEW##V##_ALONG 1u
#define VIEW##V##_LANES EXAMPLE_LANES
#endfor
#define VIEW2_ROLE READ
#define VIEW2_TYPE EXAMPLE_TYPE
#define VIEW2_IN 2
#define IN2_ACCESS read
#define IN2_UNIT 16 / ROW_INDEX_WORDS
#define VIEW3_ROLE WRITE
#define VIEW3_TYPE EXAMPLE_TYPE
#define VIEW3_IN 3
#define IN3_ACCESS read_write
#define VIEW3_EVERY 1u
#if EXAMPLE_LANES == QUAD
#define IN3_UNIT 16 / ROW_INDEX_WORDS
#else
#define IN3_UNIT 4 / ROW_INDEX_WORDS
#endif
#define VIEW4_ROLE SUM
#define VIEW4_TYPE F32
#define VIEW5_TYPE EXAMPLE_WEIGHTS
#define VIEW5_IN 4
#define IN4_ACCESS read
#define IN4_UNIT 16
#define IN4_TYPE EXAMPLE_WEIGHTS
#define IN4_LEAD 0u
#define VIEW6_ROLE INDEX
#define VIEW6_TYPE I32
#define VIEW7_ROLE READ
#define VIEW7_TYPE U32
#define VIEW7_IN 2
#if WALK0 != PIECES
#define VIEW5_ROLE READ
#define PIECE0 1
#elif EXAMPLE_WEIGHTS == Q4_0
#define VIEW5_ROLE GROUPS
#define PIECE0 32
#else
#define VIEW5_ROLE PIECES
#define PIECE0 4
#endif

#ifdef ELABORATE
#define ROW_INDEX 7
#define TABLE_ROWS NUMBER(1)
#define EXAMPLE_LENGTH 96
#else
#define EXAMPLE_LENGTH 256
#endif

#if WALK0 == NONE
#define TERMS 0
#define COUNT0 NUMBER(0)
#define EXAMPLE_ROWS 0
#else
#define TERMS EXAMPLE_LENGTH
#define EXAMPLE_ROWS 1
#define PARTIALS_FOLD 8
#define PARTIALS_PITCH 33
#define ROW0 64
#define VECTORS0 ROW_INDEX_WORDS
#define PRODUCTS0 1
#define WEIGHTS0_0 5
#define SUM0_0 4
#define X0 2
#define FOLD0 8
#define LOADS0 1
#define UNROLL0 1
#define FETCHES0(S)
#define REDUCTIONS_0 0
#define ONCE0_0
#define PHASE0_0(S, Q)
#define STORES0(S, Q) KEEP(3, S, INPUT(4, S, Q))
#ifdef ELABORATE
#define LANES0 64
#define STAGED_QUADS 8
#define STAGED_PITCH 9
#define STAGED(S, Q) INPUT(2, S, Q)
#else
#define LANES0 8
#endif
#endif

// The rows are the one part, or else the prologue.
#define ROW##EXAMPLE_ROWS EXAMPLE_LENGTH
#define TEAM##EXAMPLE_ROWS 64
#define FOLD##EXAMPLE_ROWS 16
#define STEPS##EXAMPLE_ROWS 1
#define FETCHES##EXAMPLE_ROWS(S) FETCH(2, S)
#define REDUCTIONS_##EXAMPLE_ROWS 1
#define REDUCTION0_##EXAMPLE_ROWS SUM
#define KIND0_##EXAMPLE_ROWS f32
#define ONCE0_##EXAMPLE_ROWS
#define PHASE0_##EXAMPLE_ROWS(S, Q)
#define RESULT0_##EXAMPLE_ROWS(S, Q) INPUT(2, S, Q)
#define ONCE1_##EXAMPLE_ROWS
#define PHASE1_##EXAMPLE_ROWS(S, Q)
#define STORES##EXAMPLE_ROWS(S, Q) KEEP(3, S, INPUT(2, S, Q) / reduced0)
#if EXAMPLE_LANES == ONE
#define WIDTH##EXAMPLE_ROWS 1
#else
#define WIDTH##EXAMPLE_ROWS 4
#endif
