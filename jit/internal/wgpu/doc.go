// Package wgpu is the driver for every runtime with a webgpu.h: the wgpu-native from 2024 that package
// builtin links, version 27, which package native loads, and Dawn. They supply only function addresses.
//
// It calls the C API through its own shim, not through a Go binding. That lets a whole list of
// commands cross into C at once, and keeps everything that a callback touches in C memory.
package wgpu
