@compute @workgroup_size(1)
fn main(@builtin(global_invocation_index) thread: u32, @builtin(workgroup_index) group: u32) {}
