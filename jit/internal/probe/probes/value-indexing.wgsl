const TABLE = array<u32, 2>(1u, 2u);

fn pick(items: array<u32, 2>, i: u32) -> u32 { return items[i] + TABLE[i]; }
