const SIDE = 2;
const HALF = mix(0.25, vec2(0.75).y, 0.5);
const ONE = bitcast<f32>(0x3f800000u);
const_assert SIDE > 1;

var<private> cells: array<u32, SIDE * (SIDE + 1)>;
var<private> inferred = vec2(1, HALF);

fn twice(x: u32) -> u32 { return x * 2; }

fn use_constants() -> f32 {
    const LAST = SIDE * SIDE;
    cells[LAST] = 1;
    cells[0] = min(twice(3), 4) << 1;
    switch cells[0] {
        case SIDE, LAST: { return select(0, HALF, cells[1] > 0); }
        default: { return 1; }
    }
}
