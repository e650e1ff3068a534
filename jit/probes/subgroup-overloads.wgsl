enable subgroups;

fn first(x: u32) -> bool { return subgroupShuffle(x, 0i) == x && subgroupElect(); }
