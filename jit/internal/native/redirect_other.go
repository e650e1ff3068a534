//go:build cgo && !linux

package native

// Package wgpu stands between the runtime and Vulkan only on Linux.
func guardAgainstLoss(uintptr) error { return nil }
