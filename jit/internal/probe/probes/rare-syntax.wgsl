alias Count = i32;
var<workgroup> count: atomic<Count,>;

fn sum(p: ptr<function, vec2<i32>>) -> i32 {
    var<function> total = p.x--p[1];
    for (total++; total < 4; total++) {}
    for (var i = 0; i < 4; i++) { let i = total; }
    for (_ = total; total < 8; _ = total) { total++; }
    switch total { case 0, default, {} }
    let past = 2;
    if past < 2 { total += (*p)[past]; }
    return total;
}
