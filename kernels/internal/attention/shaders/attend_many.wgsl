// Attention for many rows, as in a prompt: two matrix products in register tiles, with a soft max
// between them. A tile of scores is square. A thread has PART rows. Of the scores it has four
// positions, and of the result SUM_QUADS quads, in each case LANES apart.
//
// Queries and keys go through workgroup memory STEP_QUADS quads of a head at a time, and values
// STEP_VALUES positions at a time, so heads of any length fit. Threads fetch the next step's share
// before they multiply, which hides the wait for memory.
//
//#variant keys F32 F16 BF16 Q8_0 Q4_0 -> IN0_TYPE={keys}
//#variant load VECTOR GATHER          -> LOAD={load}
//#variant to   PARTS F32 F16 BF16     -> DST_TYPE={to}
//#variant mask NONE F32 F16 BF16      -> IN3_TYPE={mask}
//#param   IN1_TYPE F16
//#param   IN2_TYPE F32
//#param   KEY_DIM 64
//#param   VALUE_DIM 64
//#param   RANK 5
//#param   MEMBER_COUNT 4
//#param   ROWS 32
//#param   PART 4
//#param   STEP_VALUES 8
#define TILE ROWS##u
#define LANES (TILE / 4u)
#define STEP_QUADS (TILE / 8u)
#define KEY_STEPS ((KEY_QUADS + STEP_QUADS - 1u) / STEP_QUADS)
#define SUM_QUADS ((VALUE_QUADS + LANES - 1u) / LANES)
#define KEY_SPAN (KEY_STEPS * STEP_QUADS)
#define VALUE_SPAN (SUM_QUADS * LANES)
#include "include/task.wgsl"

#define THREADS (ROWS##u / PART##u * LANES)
#define LINE_TURNS (TILE * STEP_QUADS / THREADS)
#define VALUE_TURNS (STEP_VALUES##u * VALUE_SPAN / THREADS)

// A CPU takes long to compile a whole step unrolled, and gains nothing.
#ifdef DEVICE_SOFTWARE
#define EACH(NAME, COUNT) for (var NAME = 0u; NAME < COUNT; NAME++)
#define UNROLLED(COUNT) 1u
#else
#define EACH(NAME, COUNT) const NAME = 0u;
#define UNROLLED(COUNT) COUNT
#endif

// A driver clamps each index, so the arrays are nested such that a loop changes only constant ones.
// The padding spreads the stores of neighbouring threads over the memory's banks.
alias Lanes = array<vec4<f32>, LANES + 1u>;
// front has a step's queries and keys, and then the tile's weights.
var<workgroup> front: array<array<Lanes, STEP_VALUES>, TILE / STEP_VALUES##u>;
// back has each thread's peaks or totals, or a step's values.
var<workgroup> back: array<Lanes, max(LANES, STEP_VALUES##u * SUM_QUADS)>;

#define FRONT(AT) front[(AT) / STEP_VALUES##u][(AT) % STEP_VALUES##u]
#define QUERIES(PLACE, QUAD) FRONT((PLACE) * STEP_QUADS + QUAD)
#define KEYS(PLACE, QUAD) FRONT((4u + PLACE) * STEP_QUADS + QUAD)

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) index: u32,
) {
    let item = grid_group(group, groups);
    if (item >= GEOMETRY.tasks) {
        return;
    }
    let task = find_task(item);
    // The remainder shows the compiler that indices are in bounds.
    let local = index % THREADS;
    let lane = local % LANES;
    let row_quad = local / LANES * (PART##u / 4u);
    let first_row = task.first_row + row_quad * 4u;

    // The lines of queries and keys, and the values, that this thread brings in at each step.
#define LINE(T) ((local + T##u * THREADS) / STEP_QUADS)
#define VALUE(T) ((local + T##u * THREADS) / VALUE_SPAN)
#define VALUE_QUAD(T) ((local + T##u * THREADS) % VALUE_SPAN)
    let step_quad = local % STEP_QUADS;
#for T in 0..LINE_TURNS
    let query_at##T = place_of(task, task.first_row + LINE(T)).rest.x;
    var query##T = load_query(query_at##T, step_quad * 4u);
    var key_bits##T = fetch_key(task, task.start + LINE(T), step_quad * 4u);
#endfor
#for T in 0..VALUE_TURNS
    var value_bits##T = fetch_value(task, task.start + VALUE(T), VALUE_QUAD(T) * 4u);
#endfor

#for R in 0..PART / 4
    var peaks##R = vec4(LOWEST_PEAK);
    var totals##R = vec4(0.0);
#for I in 0..4
    let horizon##R##_##I = min(task.end, horizon_of(first_row + R##u * 4u + I##u));
    let mask_row##R##_##I = place_of(task, first_row + R##u * 4u + I##u).rest.y;
#for Q in 0..SUM_QUADS
    var sum##R##_##I##_##Q = vec4(0.0);
#endfor
#endfor
#endfor

    for (var first = task.start; first < task.end; first += TILE) {
#for R in 0..PART / 4
#for C in 0..4
        var scores##R##_##C = vec4(0.0);
#endfor
#endfor
        for (var step = 0u; step < KEY_STEPS; step++) {
            let k = (step * STEP_QUADS + step_quad) * 4u;
            let wraps = step + 1u == KEY_STEPS;
            let next_k = select(k + STEP_QUADS * 4u, step_quad * 4u, wraps);
#for T in 0..LINE_TURNS
            QUERIES(LINE(T) % 4u, step_quad)[LINE(T) / 4u] = query##T * more.scale;
            KEYS(LINE(T) / LANES, step_quad)[LINE(T) % LANES] = unpack_key(key_bits##T, task, first + LINE(T), k);
#endfor
#for T in 0..LINE_TURNS
            query##T = load_query(query_at##T, next_k);
            key_bits##T = fetch_key(task, first + select(0u, TILE, wraps) + LINE(T), next_k);
#endfor
            workgroupBarrier();
            EACH(quad, STEP_QUADS) {
#for U in 0..UNROLLED(STEP_QUADS)
                {
#for C in 0..4
                    let key##C = KEYS(C##u, quad + U##u)[lane];
#endfor
#for R in 0..PART / 4
#for I in 0..4
                    let terms##R##_##I = QUERIES(I##u, quad + U##u)[row_quad + R##u];
#for E in 0..4
#for C in 0..4
                    scores##R##_##C[I] = fma(terms##R##_##I[E], key##C[E], scores##R##_##C[I]);
#endfor
#endfor
#endfor
#endfor
                }
#endfor
            }
            workgroupBarrier();
        }

#for R in 0..PART / 4
#for C in 0..4
#for I in 0..4
        scores##R##_##C[I] = masked(scores##R##_##C[I], first + lane + C##u * LANES, horizon##R##_##I, mask_row##R##_##I);
#endfor
#endfor
        back[lane][row_quad + R##u] = max(max(scores##R##_0, scores##R##_1), max(scores##R##_2, scores##R##_3));
#endfor
        workgroupBarrier();
#for R in 0..PART / 4
        {
            var raised = peaks##R;
#for L in 0..LANES
            raised = max(raised, back[L][row_quad + R##u]);
#endfor
            let fade = exp2(peaks##R - raised);
            peaks##R = raised;
            totals##R *= fade;
#for C in 0..4
            let weights##C = exp2(scores##R##_##C - raised);
            totals##R += weights##C;
            FRONT(lane + C##u * LANES)[row_quad + R##u] = weights##C;
#endfor
#for I in 0..4
#for Q in 0..SUM_QUADS
            sum##R##_##I##_##Q *= fade[I];
#endfor
#endfor
        }
#endfor
        workgroupBarrier();

        for (var done = 0u; done < TILE; done += STEP_VALUES##u) {
#for T in 0..VALUE_TURNS
            back[local / LANES + T##u * THREADS / LANES][lane] = unpack_value(value_bits##T, task, first + done + VALUE(T), VALUE_QUAD(T) * 4u);
#endfor
#for T in 0..VALUE_TURNS
            value_bits##T = fetch_value(task, first + done + STEP_VALUES##u + VALUE(T), VALUE_QUAD(T) * 4u);
#endfor
            workgroupBarrier();
            EACH(value, STEP_VALUES##u) {
#for U in 0..UNROLLED(STEP_VALUES##u)
                {
#for R in 0..PART / 4
                    let weights##R = front[done / STEP_VALUES##u][value + U##u][row_quad + R##u];
#endfor
#for Q in 0..SUM_QUADS
                    let terms##Q = back[(value + U##u) * SUM_QUADS + Q##u][lane];
#for R in 0..PART / 4
#for I in 0..4
                    sum##R##_##I##_##Q = fma(vec4(weights##R[I]), terms##Q, sum##R##_##I##_##Q);
#endfor
#endfor
#endfor
                }
#endfor
            }
            workgroupBarrier();
        }
    }

#for R in 0..PART / 4
    back[lane][row_quad + R##u] = totals##R;
#endfor
    workgroupBarrier();
#for R in 0..PART / 4
    totals##R = vec4(0.0);
#for L in 0..LANES
    totals##R += back[L][row_quad + R##u];
#endfor
#for I in 0..4
#for Q in 0..SUM_QUADS
    store(task, first_row + R##u * 4u + I##u, lane + Q##u * LANES, Part(sum##R##_##I##_##Q, peaks##R[I], totals##R[I]));
#endfor
#endfor
#endfor
}
