
// This follows the shader under test. The words hold the numbers of the arguments and of the result.
@group(0) @binding(PREWGSL_CALL_BINDING) var<storage, read_write> prewgsl_words: array<u32>;
PREWGSL_CALL_GLOBALS

@compute @workgroup_size(1)
fn prewgsl_call() {
    PREWGSL_CALL_BODY
}
