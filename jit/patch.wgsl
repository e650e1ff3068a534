// Replaces some bytes of one word: WebGPU itself writes only whole words.
struct Params {
    word: u32,
    bits: u32,
    mask: u32,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> words: array<u32>;

@compute @workgroup_size(1)
fn main() {
    words[params.word] = (words[params.word] & ~params.mask) | params.bits;
}
