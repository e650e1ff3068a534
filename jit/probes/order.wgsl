// Sets flags[0] if && or || runs a right side that it shouldn't, and flags[1] if += reads its
// target after the call.
@group(0) @binding(0) var<storage, read_write> flags: array<u32, 2>;

var<private> total: u32;

fn mark() -> bool {
    flags[0] = 1u;
    return true;
}

fn change_total() -> u32 {
    total = 1u;
    return 0u;
}

@compute @workgroup_size(1)
fn main(@builtin(local_invocation_index) zero: u32) {
    let neither = zero == 1u && mark();
    let either = zero == 0u || mark();
    total += change_total();
    flags[1] = total;
}
