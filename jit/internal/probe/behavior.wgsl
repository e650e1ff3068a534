// Finds what a runtime compiles without complaint and then gets wrong. It is written in the WGSL
// that every runtime takes as it is. The host fills in the inputs, so that no compiler can work out
// the answers, and a finding stays zero unless the runtime does the thing that it names.
struct Inputs {
    // These round up, tie down to even, overflow, tie up to an even subnormal, and are a NaN and minus infinity.
    floats: array<f32, 6>,
    // These are 0, 3 and 70,000. With a fixed length, a compiler would unroll the loops over them.
    counts: array<u32>,
}

struct Findings {
    runs_right_side: u32,
    reads_target_late: u32,
    leaves_memory_dirty: u32,
    cuts_loops: u32,
    runs_idle_lanes: u32,
    folds_packing_wrongly: u32,
    packs_roughly: u32,
}

@group(0) @binding(0) var<storage, read> inputs: Inputs;
@group(0) @binding(1) var<storage, read_write> found: Findings;

var<private> total: u32;
var<workgroup> leftover: atomic<u32>;

fn mark() -> bool {
    found.runs_right_side = 1u;
    return true;
}

fn change_total() -> u32 {
    total = 1u;
    return 0u;
}

fn try_expressions(zero: u32) {
    let neither = zero == 1u && mark();
    let either = zero == 0u || mark();
    total += change_total();
    found.reads_target_late = total;

    var halves = 0x40003c00u;
    var bytes = vec4<f32>(-1.0f, 0.0f, 0.0f, 0.0f);
    found.folds_packing_wrongly = u32(unpack2x16float(halves).y != 2.0f) | (pack4x8snorm(bytes) ^ 0x81u);

    let near_one = vec2<f32>(inputs.floats[0], inputs.floats[1]);
    let extremes = vec2<f32>(inputs.floats[2], inputs.floats[3]);
    let keeps_nan = (pack2x16float(vec2<f32>(inputs.floats[4])) & 0x7fffu) > 0x7c00u;
    // SwiftShader lets a true infinity spill into the other half.
    let spills = pack2x16float(vec2<f32>(inputs.floats[5], 0.0f)) != 0xfc00u;
    found.packs_roughly = (pack2x16float(near_one) ^ 0x3c003c01u) | (pack2x16float(-near_one) ^ 0xbc00bc01u) |
        (pack2x16float(extremes) ^ 0x00027c00u) | (pack2x16float(-extremes) ^ 0x8002fc00u) | u32(!keeps_nan) | u32(spills);
}

// Each workgroup has its own allowance of turns, so the two trials of loops can't spoil each other.
@compute @workgroup_size(1)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) zero: u32) {
    // There are more workgroups than a device runs at once, so later ones get used memory.
    if atomicExchange(&leftover, 1u) != 0u { found.leaves_memory_dirty = 1u; }

    if group.x == 0u {
        try_expressions(zero);
    } else if group.x == 1u {
        // The result depends on every turn, so the loop can't be replaced by a formula.
        var hash = 0u;
        for (var turn = 0u; turn < inputs.counts[2]; turn += 1u) { hash = hash * 1664525u + 1013904223u; }
        found.cuts_loops = hash ^ 0x66c58730u;
    } else if group.x == 2u {
        // A lane with no invocation in it loads zeros, and so never ends this search.
        var at = zero;
        while inputs.counts[at] != 3u { at += 1u; }
        var sum = 0u;
        for (var turn = 0u; turn < inputs.counts[at]; turn += 1u) { sum += inputs.counts[turn]; }
        found.runs_idle_lanes = sum ^ 70003u;
    }
}
