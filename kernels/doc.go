// Package kernels is tensor operations on a [jit.Device], built from WGSL templates.
//
// A [Tensor] is a strided view of a buffer. Shapes are row-major: the last axis is the fastest.
// An operation adds launches to a [jit.Batch] and takes its destination first. It records any
// error in the batch, whose Submit returns it. Operands may alias in any way: the result is
// always that of reading every input before writing.
//
// Operations are planned together at Submit or Record, and those that can share a launch do.
// The results are those of running them in order. Print a [jit.Program] to see its launches.
//
// Nothing falls back to the CPU. [Supports] tells which types an operation takes.
package kernels
