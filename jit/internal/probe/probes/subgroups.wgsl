// wgpu has subgroups, but not the directive that enables them.
@compute @workgroup_size(1)
fn main() { let sum = subgroupAdd(1u); }
