// The dispatcher folds work that is too long for one axis into a 2D grid. These give the index
// that the workgroup or thread would have had on one axis. The last row may hold surplus
// workgroups, so compare the index with the size of the work before using it.
#pragma once

// grid_group takes the builtins workgroup_id and num_workgroups.
fn grid_group(id: vec3<u32>, groups: vec3<u32>) -> u32 {
    return id.y * groups.x + id.x;
}

// grid_thread takes the builtins global_invocation_id and num_workgroups, and the workgroup size.
fn grid_thread(id: vec3<u32>, groups: vec3<u32>, size: u32) -> u32 {
    return id.y * groups.x * size + id.x;
}
