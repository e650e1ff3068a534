enable subgroups;

@compute @workgroup_size(8, 8)
fn main(@builtin(subgroup_invocation_id) lane: u32) {}
