// Part B, which has products, as the body of a function of group and thread. Each of its indices
// has PRODUCTSB sums, which the statements then use: sum D, in the view SUMB_D, is a row of the
// view WEIGHTSB_D times a vector. Each of the VECTORSB vectors serves ROWB indices. They are staged,
// or else they are the view XB.
//
// A team of LANESB threads shares the terms of some indices: LOADSB of them, or as many quads.
// In a turn, a thread loads UNROLLB pieces of PIECEB terms from each of their rows. WALKB is:
//
//   PIECES  rows are contiguous, and a piece is 16 bytes or what a quantized format says
//   ALONG   a piece is one term, and neighbouring threads take neighbouring terms
//   ACROSS  the same, but they take neighbouring rows, since the weights are transposed
//   QUADS   the same, and one load has a term of four rows
//
// Memory answers in order. So the prologue's loads go first, and it runs while the first weights are on their way.
#define TEAM_SIZE OWN(LANES)##u
#define TEAMS (WG_SIZE##u / TEAM_SIZE)
#if WALK##B == QUADS
#define ROWS_A_LOAD 4u
#else
#define ROWS_A_LOAD 1u
#endif
#define INDICES (TEAMS * OWN(LOADS)##u * ROWS_A_LOAD)
#define GROUPS_A_VECTOR ((OWN(ROW)##u + INDICES - 1u) / INDICES)
#define STRIDE (TEAM_SIZE * OWN(PIECE)##u)
#define TURN (STRIDE * OWN(UNROLL)##u)
// A piece past the end of its row loads the last one again, which costs no trip to memory.
#if TERMS % TURN == 0
#define PIECE_AT(U) (term + U##u * STRIDE)
#define IS_PIECE(U) true
#else
#define PIECE_AT(U) min(term + U##u * STRIDE, TERMS##u - OWN(PIECE)##u)
#define IS_PIECE(U) (term + U##u * STRIDE < TERMS##u)
#endif
// A compiler moves loads of X into a branch that uses them, where they wait for each other. So unless
// X is staged, a piece past the end is computed and then dropped.
#ifdef STAGED_PITCH
#define RUNS(U) IS_PIECE(U)
#define COUNTS(U) true
#else
#define RUNS(U) true
#define COUNTS(U) IS_PIECE(U)
#endif
#define W(D) WEIGHTS##B##_##D
#if TERMS % TURN == 0
#define WITHIN_ROW(TERM) TERM
#else
// Terms past the end read the last piece, which is dropped.
#define WITHIN_ROW(TERM) min(TERM, TERMS##u - OWN(PIECE)##u)
#endif
#if WALK##B == PIECES
#define FETCH_WEIGHTS(L, D, TERM) weights_piece##W(D)(place##W(D)(row##L, 0u), WITHIN_ROW(TERM))
#else
#define FETCH_WEIGHTS(L, D, TERM) fetch##W(D)(row##L, WITHIN_ROW(TERM))
#endif
#ifdef STAGED_PITCH
#if PIECE##B == 4 * STAGED_QUADS
#define X_QUAD(TERM, Q) staged[Q][TERM / OWN(PIECE)##u]
#else
#define X_QUAD(TERM, Q) STAGED_QUAD(TERM + Q##u * 4u)
#endif
#define X_TERM(TERM) staged_term(TERM)
#else
#define X_VIEW X##B
#define X_QUAD(TERM, Q) DECODE(VIEW_TYPE(X_VIEW))(fetch##X_VIEW(vector * TERMS##u + TERM + Q##u * 4u, 0u))
#define X_TERM(TERM) X_QUAD(TERM, 0).x
#endif

#if VECTORS##B == 1
    let vector = 0u;
#else
    let vector = group / GROUPS_A_VECTOR;
    if (vector >= OWN(VECTORS)##u) {
        return;
    }
#endif
    let start = (group - vector * GROUPS_A_VECTOR) * INDICES;
#if WALK##B == QUADS || WALK##B == ACROSS
    let team = thread % TEAMS;
    let lane = thread / TEAMS;
#else
    let team = thread / TEAM_SIZE;
    let lane = thread % TEAM_SIZE;
#endif

#ifdef STAGED_PITCH
#define INDEX_OF(S) (vector * TERMS##u + COLUMN_OF(PARTS, S))
#define IS_WANTED(S) IN_ROW_OF(PARTS, S)
#for S in 0..STEPS##PARTS
    FETCHES##PARTS(S)
#endfor
#endif

    var term = lane * OWN(PIECE)##u;
#for L in 0..LOADS##B
    // Indices past the end read the last row, and their sums are dropped.
    let local##L = (L##u * TEAMS + team) * ROWS_A_LOAD;
    let row##L = vector * OWN(ROW)##u + min(start + local##L, OWN(ROW)##u - ROWS_A_LOAD);
#for D in 0..PRODUCTS##B
    var sum##L##_##D = vec4(0.0);
#endfor
#endfor
#for U in 0..UNROLL##B
#for L in 0..LOADS##B
#for D in 0..PRODUCTS##B
    var piece##L##_##D##_##U = FETCH_WEIGHTS(L, D, PIECE_AT(U));
#endfor
#endfor
#endfor
    let column = start + thread % INDICES;
    let table_row = load_table_row();
#define INDEX_OF(S) (vector * OWN(ROW)##u + column)
#define IS_WANTED(S) (thread < INDICES && column < OWN(ROW)##u)
    FETCHES##B(0)

#ifdef STAGED_PITCH
    {
#define B PARTS
#define INDEX_OF(S) (vector * TERMS##u + COLUMN_OF(PARTS, S))
#include "rows.wgsl"
#for S in 0..STEPS##B
        if (IN_ROW(S)) {
            stage(COLUMN_OF(B, S), STAGED(S, 0));
            // All workgroups of a vector compute the same, so only one of them stores what is kept.
            if (NUMBER_OF_PART == 0 && start == 0u) {
                STORES##B(S, 0)
            }
        }
#endfor
#define B NUMBER_OF_PART
#define INDEX_OF(S) (vector * OWN(ROW)##u + column)
    }
    workgroupBarrier();
#endif

    for (var turn = 1u; ; turn++) {
#for U in 0..UNROLL##B
#if WALK##B == PIECES
#for Q in 0..PIECE##B / 4
        let x##U##_##Q = X_QUAD(PIECE_AT(U), Q);
#endfor
#else
        let x##U = X_TERM(PIECE_AT(U));
#endif
        if (RUNS(U)) {
#for L in 0..LOADS##B
#for D in 0..PRODUCTS##B
#if WALK##B == PIECES
            var unscaled##L##_##D = 0.0;
#for Q in 0..PIECE##B / 4
            unscaled##L##_##D = add_products(unscaled##L##_##D, weights_quad##W(D)(piece##L##_##D##_##U, Q##u), x##U##_##Q);
#endfor
            let added##L##_##D = vec4(unscaled##L##_##D * weights_scale##W(D)(piece##L##_##D##_##U), vec3(0.0));
#else
            let added##L##_##D = DECODE(VIEW_TYPE(W(D)))(piece##L##_##D##_##U) * x##U;
#endif
            sum##L##_##D = select(sum##L##_##D, sum##L##_##D + added##L##_##D, COUNTS(U));
#endfor
#endfor
        }
#endfor
        if (turn * TURN >= TERMS##u) {
            break;
        }
        term += TURN;
#for U in 0..UNROLL##B
#for L in 0..LOADS##B
#for D in 0..PRODUCTS##B
        piece##L##_##D##_##U = FETCH_WEIGHTS(L, D, PIECE_AT(U));
#endfor
#endfor
#endfor
    }

    // The lanes' sums meet in workgroup memory. If there are more than FOLD of each, threads first add those up to a few shares.
#define SHARES (TEAM_SIZE / OWN(FOLD)##u)
#define SUMS (OWN(PRODUCTS)##u * INDICES)
#for L in 0..LOADS##B
#for D in 0..PRODUCTS##B
#for R in 0..ROWS_A_LOAD
    partials[lane % OWN(FOLD)##u][lane / OWN(FOLD)##u * SUMS + D##u * INDICES + local##L + R##u] = sum##L##_##D[R];
#endfor
#endfor
#endfor
    workgroupBarrier();
#if SHARES > 1
    for (var job = thread; job < SHARES * SUMS; job += WG_SIZE##u) {
        var share = partials[0][job];
#for N in 1..FOLD##B
        share += partials[N][job];
#endfor
        partials[0][job] = share;
    }
    workgroupBarrier();
#endif

    if (IS_WANTED(0)) {
#for D in 0..PRODUCTS##B
        var total##D = partials[0][D##u * INDICES + thread];
#for N in 1..SHARES
        total##D += partials[0][N##u * SUMS + D##u * INDICES + thread];
#endfor
#if SHARES == 1
#for N in 1..FOLD##B
        total##D += partials[N][D##u * INDICES + thread];
#endfor
#endif
#define TOTAL SUM##B##_##D
        let bits##TOTAL##_0 = vec4(bitcast<u32>(total##D));
#endfor
        ONCE0_##B
        PHASE0_##B(0, 0)
        STORES##B(0, 0)
    }
