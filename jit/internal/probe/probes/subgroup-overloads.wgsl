enable subgroups;

fn first(x: u32) -> bool { return subgroupElect() & (subgroupShuffle(x, 0i) == x); }
