// The runtime that refuses this also refuses statements after a return. Others would warn of those.
fn no_last_return() -> u32 {
    loop { return 1u; }
}
