// Attention for a few rows, as in decoding, where the time goes to waiting for the keys and values.
// So those go straight to registers, a tile ahead, and each is loaded once.
//
// LANES threads share a key, and their products meet in workgroup memory. Then TEAM threads share a
// value, a quad each. Each team keeps a soft max of its own positions, and the teams merge at the end.
//
// With APPENDS, there is one token, whose key and value come from in4 and in5 and are stored as
// the context's last. Unless PAIRING is NONE, the queries and that key are rotated first.
//
//#variant keys    F32 F16 BF16 Q8_0 Q4_0             -> IN0_TYPE={keys}
//#variant load    VECTOR GATHER                      -> LOAD={load}
//#variant to      PARTS F32 F16 BF16                 -> DST_TYPE={to}
//#variant mask    NONE F32 F16 BF16                  -> IN3_TYPE={mask}
//#variant pairing NONE ADJACENT HALVES RAGGED_HALVES -> PAIRING={pairing}
//#variant append  (READS) APPENDS                    -> {append}
//#derive  append == APPENDS -> IN0_ACCESS=read_write IN1_ACCESS=read_write
//#exclude append == APPENDS && (keys == Q8_0 || keys == Q4_0 || load == GATHER)
//#exclude append == APPENDS && mask != NONE && pairing != NONE && !NINE_BINDINGS
//#param   NINE_BINDINGS 0
//#param   IN1_TYPE F16
//#param   IN2_TYPE F32
//#param   IN4_TYPE F32
//#param   IN5_TYPE F32
//#param   KEY_DIM 64
//#param   VALUE_DIM 64
//#param   RANK 5
//#param   MEMBER_COUNT 4
//#param   WG_SIZE 128
//#param   ROWS 4
//#param   LANES 4
//#param   TEAM 16
#define TILE (WG_SIZE##u / LANES##u)
#define TEAMS (WG_SIZE##u / TEAM##u)
#define KEY_SPAN QUERY_QUADS
#define VALUE_SPAN TEAM##u
#define KEY_TURNS ((KEY_QUADS + LANES##u - 1u) / LANES##u)
#define QUERY_QUADS (KEY_TURNS * LANES##u)
#include "include/task.wgsl"
#include "include/teams.wgsl"

#define VALUE_TURNS (TILE / TEAMS)
// The padding spreads a key's lanes over the memory's banks.
#define PITCH (TILE + 2u)

alias Rows = vec##ROWS<f32>;

var<workgroup> queries: array<array<vec4<f32>, LANES>, ROWS##u * KEY_TURNS>;
var<workgroup> products: array<array<Rows, PITCH>, LANES>;
var<workgroup> scores: array<array<Rows, TEAMS>, VALUE_TURNS>;

#if PAIRING == NONE
#define ROTATED(LOAD, ROW, K, OWN, POSITION) OWN
#else
#define ROTATED_DIMS GEOMETRY.rotated_dims
#include "include/rotary.wgsl"
#define ROTATED(LOAD, ROW, K, OWN, POSITION) rotate(OWN, PARTNERS(LOAD, ROW, K, OWN), K, bitcast<i32>(POSITION))
#endif

#ifdef APPENDS
@group(0) @binding(6) var<storage, IN4_ACCESS> in4: array<QUAD_OF(IN4_TYPE)>;
@group(0) @binding(7) var<storage, IN5_ACCESS> in5: array<QUAD_OF(IN5_TYPE)>;
@group(0) @binding(10) var<storage, read_write> fault: atomic<u32>;

fn has_room() -> bool { return more.length - 1u < GEOMETRY.room; }

// Every workgroup that needs the new key and value makes its own, since none can wait for another's store.
var<workgroup> new_key: array<Bits0, QUERY_QUADS>;
var<workgroup> new_value: array<Bits1, TEAM>;

fn load_new_key(row: u32, k: u32) -> vec4<f32> { return DECODE(IN4_TYPE)(in4[(row + k) / 4u]); }
#endif

// Fills the workgroup's memory, with a job for each quad. Each kind of job starts at a multiple of 32, so
// that threads that run in step have one kind, and all the loads wait together.
#define KEY_JOBS ((ROWS##u * QUERY_QUADS + 31u) / 32u * 32u)
#define VALUE_JOBS (KEY_JOBS + (KEY_QUADS + 31u) / 32u * 32u)
fn prepare(task: Task, job: u32) {
    let last = context_length() - 1u;
    if (job < ROWS##u * QUERY_QUADS) {
        let row = task.first_row + job / QUERY_QUADS;
        let at = place_of(task, row).rest.x;
        let k = job % QUERY_QUADS * 4u;
        let own = load_query(at, k);
        let position = last + 1u - GEOMETRY.tokens + GEOMETRY.first_token + token_of(row);
        queries[job / LANES##u][job % LANES##u] = more.scale * ROTATED(load_query, at, k, own, position);
    }
#ifdef APPENDS
    let stores = task.first_row == 0u && has_room();
    if (task.end == last + 1u && job - KEY_JOBS < KEY_QUADS) {
        let k = (job - KEY_JOBS) * 4u;
        let own = load_new_key(task.place.rest.z, k);
        let bits = ENCODE(IN0_TYPE)(ROTATED(load_new_key, task.place.rest.z, k, own, last));
        new_key[k / 4u] = bits;
        if (stores) {
            in0[(key_at(task, last) + k) / 4u] = bits;
        }
    }
    if (task.end == last + 1u && job - VALUE_JOBS < VALUE_QUADS) {
        let quad = job - VALUE_JOBS;
        let bits = ENCODE(IN1_TYPE)(DECODE(IN5_TYPE)(in5[task.place.rest.w / 4u + quad]));
        new_value[quad] = bits;
        if (stores) {
            in1[value_at(task, last) / 4u + quad] = bits;
        }
    }
#endif
}

@compute @workgroup_size(WG_SIZE)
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
    let local = index % WG_SIZE##u;
#ifdef APPENDS
    if (local == 0u && !has_room()) {
        atomicStore(&fault, 1u);
    }
#endif
    if (task.start >= task.end) {
        for (var job = local; job < ROWS##u * TEAM##u; job += WG_SIZE##u) {
            store(task, task.first_row + job / TEAM##u, job % TEAM##u, Part(vec4(0.0), LOWEST_PEAK, 0.0));
        }
        return;
    }
    let key = local / LANES##u;
    let lane = local % LANES##u;
    let team = local / TEAM##u;
    let quad = local % TEAM##u;

#for T in 0..KEY_TURNS
    var key_bits##T: Bits0;
#endfor
#for T in 0..VALUE_TURNS
    var value_bits##T: Bits1;
#endfor
#ifdef APPENDS
    // A task with only the new position has nothing to load, and would race with its store.
    let loads = task.start + 1u < context_length();
#else
    let loads = true;
#endif
    if (loads) {
#for T in 0..KEY_TURNS
        key_bits##T = fetch_key(task, task.start + key, (lane + T##u * LANES##u) * 4u);
#endfor
#for T in 0..VALUE_TURNS
        value_bits##T = fetch_value(task, task.start + team + T##u * TEAMS, quad * 4u);
#endfor
    }
    for (var first = 0u; first < VALUE_JOBS + VALUE_QUADS; first += WG_SIZE##u) {
        prepare(task, first + local);
    }
#for R in 0..ROWS
    let horizon##R = min(task.end, horizon_of(task.first_row + R##u));
    let mask_row##R = place_of(task, task.first_row + R##u).rest.y;
    var own_sum##R = vec4(0.0);
#endfor
    var own_peak = Rows(LOWEST_PEAK);
    var own_total = Rows(0.0);
    workgroupBarrier();

    for (var first = task.start; first < task.end; first += TILE) {
#ifdef APPENDS
        // Only the last tile of all has the new position. Those after it repeat it.
        let last = context_length() - 1u;
        if (first + TILE > last) {
#for T in 0..KEY_TURNS
            key_bits##T = select(key_bits##T, new_key[lane + T##u * LANES##u], first + key >= last);
#endfor
#for T in 0..VALUE_TURNS
            value_bits##T = select(value_bits##T, new_value[quad], first + team + T##u * TEAMS >= last);
#endfor
        }
#endif
        // A GPU may wait for all of its loads when it needs one. So this tile's are used before any more start.
#for T in 0..KEY_TURNS
        let keys##T = unpack_key(key_bits##T, task, first + key, (lane + T##u * LANES##u) * 4u);
#endfor
#for T in 0..VALUE_TURNS
        let values##T = unpack_value(value_bits##T, task, first + team + T##u * TEAMS, quad * 4u);
#endfor
        if (first + TILE < task.end) {
#for T in 0..KEY_TURNS
            key_bits##T = fetch_key(task, first + TILE + key, (lane + T##u * LANES##u) * 4u);
#endfor
#for T in 0..VALUE_TURNS
            value_bits##T = fetch_value(task, first + TILE + team + T##u * TEAMS, quad * 4u);
#endfor
        }
        var product = Rows(0.0);
#for T in 0..KEY_TURNS
#for R in 0..ROWS
        product[R] += dot(keys##T, queries[R##u * KEY_TURNS + T##u][lane]);
#endfor
#endfor
        products[lane][key] = product;
        workgroupBarrier();

        if (local < TILE) {
            var score = Rows(0.0);
#for L in 0..LANES
            score += products[L][local];
#endfor
#for R in 0..ROWS
            score[R] = masked(score[R], first + local, horizon##R, mask_row##R);
#endfor
            scores[local / TEAMS][local % TEAMS] = score;
        }
        workgroupBarrier();

        var raised = own_peak;
#for T in 0..VALUE_TURNS
        let score##T = scores[T][team];
        raised = max(raised, score##T);
#endfor
        let fade = exp2(own_peak - raised);
        own_peak = raised;
        own_total *= fade;
#for R in 0..ROWS
        own_sum##R *= fade[R];
#endfor
#for T in 0..VALUE_TURNS
        let weights##T = exp2(score##T - raised);
        own_total += weights##T;
#for R in 0..ROWS
        own_sum##R += weights##T[R] * values##T;
#endfor
#endfor
    }

#for R in 0..ROWS
    publish(R##u, team, quad, Part(own_sum##R, own_peak[R], own_total[R]));
#endfor
    workgroupBarrier();
    for (var row = team; row < ROWS##u; row += TEAMS) {
        store(task, task.first_row + row, quad, merge_teams(row, quad));
    }
}
