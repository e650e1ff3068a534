// A compute shader that has each construct that lowering removes. Its declarations are out of order on purpose.
enable f16;
requires packed_4x8_integer_dot_product;
diagnostic(off, derivative_uniformity);

@compute @workgroup_size(WIDTH * 2, height)
fn main(inputs: Inputs, @builtin(global_invocation_index) thread: u32) {
    const ROWS = 4;
    const_assert ROWS < WIDTH;
    let block = &blocks.items[thread % arrayLength(&blocks.items)];
    var<function> total = Total(vec3(0), 0);
    for (var row = 0; row < ROWS && claim(&blocks.claimed); row++) {
        let scale = f32(block.scale) * WEIGHTS[row] + params.steps[row];
        accumulate(&total.sum, decode(block, u32(row)) * scale);
        total.count++;
        calls += i32(claim(&blocks.claimed));
    }
    tile[inputs.local] = vec2h(total.sum.xy);
    workgroupBarrier();
    textureBarrier();

    var größe = workgroupUniformLoad(&tile[0]);
    größe.yx = größe * 0.5 + saturate(größe);
    var i = 0u;
    loop {
        var skipped: array<u32, 2>;
        switch i % 3 {
            case 0, WIDTH: { continue; }
            case 1u, default { block.quants[i] -= größe[i % 2]; }
        }
        continuing {
            i++;
            break if i >= total.count / inputs.group.y;
        }
    }
    while atomicMax(&blocks.claimed, -i32(i) % 3) < 0 {
        if i == 1 { break; } else if i > 1 { i >>= extractBits(thread, i, 2); } else { return; }
    }
    block.scale = f16(quantizeToF16(frexp(total.sum.z).fract)) / f16(SQUARES[i32(total.sum.x)].x + 1);
    _ = &params;
    let parts = array(modf(unpack2x16float(thread)), modf(vec2f(0.5)));
    calls += i32(parts[i % 2].whole.y);
}

struct Inputs {
    @builtin(local_invocation_index) local: u32,
    @builtin(workgroup_id) group: vec3u,
}

struct Block { scale: f16, quants: array<f16, WIDTH>, /* nested /* comment */ */ }
struct Wide { @align(16) @size(8) word: u32 }
struct Blocks { claimed: atomic<i32>, wide: Wide, items: array<Block> };
struct Params { steps: array<f32, 4>, turn: mat3x3<f32> }
struct Total { sum: Sum, count: u32 }
alias Sum = vec3<f32>;

const WIDTH = 8;
const WEIGHTS = array(1, 0.5, 0.25, 0.125);
const SQUARES = array<vec4<u32>, 16>();
@id(3) override height = 1;

@group(0) @binding(WIDTH - 8) var<storage, read_write> blocks: Blocks;
@group(0) @binding(1) var<uniform> params: Params;
var<workgroup> tile: array<vec2<f16>, WIDTH * 2>;
var<private> calls = 0;

@must_use
fn claim(counter: ptr<storage, atomic<i32>, read_write>) -> bool {
    calls -= 1;
    loop {
        let old = atomicLoad(counter);
        if atomicCompareExchangeWeak(counter, old, old + 1).exchanged {
            return old < 100;
        }
    }
}

fn decode(block: ptr<storage, Block, read_write>, row: u32) -> Sum {
    let word = bitcast<u32>(vec2((*block).quants[2 * row], block.quants[2 * row + 1]));
    return params.turn * vec3f(unpack4xI8(word).xyz * dot4I8Packed(word, 0x01010101));
    _ = row;
}

fn accumulate(sum: ptr<function, Sum>, part: Sum) {
    *sum += part;
}
