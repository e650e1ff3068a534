// store_team for matmul_vector.wgsl: adds up the sums of a team's lanes, and stores them.
// Every thread of the workgroup has to call it.
#define SUMS (ROWS##u * COLUMNS##u)
const SUM_COUNT = SUMS;
alias Sums = array<f32, SUM_COUNT>;

fn store_sum(part: Part, i: u32, sum: f32) { store(part, i % ROWS##u, i / ROWS##u, sum); }

#if LANES == 1
fn store_team(part: Part, team: u32, lane: u32, sums: Sums) {
#for I in 0..SUMS
    store_sum(part, I##u, sums[I]);
#endfor
}
#else
// The lanes' sums meet in workgroup memory a few at a time, since more of it would leave room for
// fewer workgroups. In a round each lane adds AT_ONCE terms of one sum, which leaves PARTS of each.
// That takes fewer instructions than a subgroupAdd for each sum.
#define AT_ONCE 8u
#define ROUNDS ((SUMS + AT_ONCE - 1u) / AT_ONCE)
#define PARTS (LANES##u / AT_ONCE)
#define PITCH (LANES##u + PARTS)
#define TEAM_MEMORY (AT_ONCE * PITCH)

const PARTIAL_COUNT = TEAMS * TEAM_MEMORY;
var<workgroup> partials: array<f32, PARTIAL_COUNT>;

fn add_partials(first: u32, count: u32, step: u32) -> f32 {
    var sum = 0.0;
    for (var i = 0u; i < count; i++) {
        sum += partials[first + i * step];
    }
    return sum;
}

fn store_team(part: Part, team: u32, lane: u32, sums: Sums) {
    let own = team * TEAM_MEMORY;
#for ROUND in 0..ROUNDS
#for I in ROUND * AT_ONCE..(ROUND + 1) * AT_ONCE
#if I < SUMS
    partials[own + I##u % AT_ONCE * PITCH + lane] = sums[I];
#endif
#endfor
    workgroupBarrier();
    let total##ROUND = add_partials(own + lane / PARTS * PITCH + lane % PARTS, AT_ONCE, PARTS);
    workgroupBarrier();
#endfor
#for ROUND in 0..ROUNDS
    partials[own + ROUND##u * LANES##u + lane] = total##ROUND;
#endfor
    workgroupBarrier();
    for (var i = lane; i < SUMS; i += LANES##u) {
        store_sum(part, i, add_partials(own + i * PARTS, PARTS, 1u));
    }
}
#endif
