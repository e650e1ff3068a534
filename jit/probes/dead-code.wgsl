fn after_return() -> u32 {
    var x = 1u;
    return x;
    x = 2u;
}

fn no_last_return() -> u32 {
    loop { return 1u; }
}
