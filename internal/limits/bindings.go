package limits

// DefaultBindingsPerGroup is WebGPU's default for maxBindingsPerBindGroup. Only the checker needs it,
// so it is no field of Limits.
const DefaultBindingsPerGroup = 1000
