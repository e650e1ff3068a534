var<workgroup> count: atomic<u32>;

fn current() -> u32 { return workgroupUniformLoad(&count); }
