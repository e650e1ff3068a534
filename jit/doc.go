// Package jit compiles variants of WGSL templates into cached pipelines, and runs them on a
// WebGPU device.
//
// [Open] a [Device], [Device.Compile] a variant into a [Kernel], and add launches of it to a
// [Batch], which binds buffers, textures and parameters by their names in the shader. A batch is
// either submitted once, or recorded as a [Program] that can run many times. [Read] brings results back.
//
// The package knows bytes, never shapes: package kernels adds tensors. Every misuse is an error.
package jit
