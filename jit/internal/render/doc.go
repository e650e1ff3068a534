// Package render describes a shader's bindings and vertex inputs in the types of cogentcore/webgpu,
// for programs that build their own pipelines. It needs cgo, as that binding does.
package render
