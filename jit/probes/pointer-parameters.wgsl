fn from_storage(p: ptr<storage, u32, read_write>) -> u32 { return *p; }
fn from_workgroup(p: ptr<workgroup, u32>) -> u32 { return *p; }
