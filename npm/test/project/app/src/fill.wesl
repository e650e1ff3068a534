import package::numbers::SEVEN;

@group(0) @binding(0) var<storage, read_write> values: array<f32>;

@compute @workgroup_size(1)
fn main() {
    @if(fill) values[0] = SEVEN;
}
