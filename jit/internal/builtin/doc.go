// Package builtin is the driver on the wgpu that github.com/cogentcore/webgpu links statically.
// It needs cgo and nothing else.
package builtin
