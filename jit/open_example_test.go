//go:build cgo

package jit_test

import (
	"context"
	"fmt"

	"github.com/cogentcore/webgpu/wgpu"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func ExampleAdopt() {
	instance := wgpu.CreateInstance(nil)
	defer instance.Release()
	adapter, err := instance.RequestAdapter(nil)
	exitOn(err)
	defer adapter.Release()
	device, err := adapter.RequestDevice(nil)
	exitOn(err)
	defer device.Release()
	buffer, err := device.CreateBufferInit(&wgpu.BufferInitDescriptor{
		Contents: wgpu.ToBytes([]float32{1, 2, 3, 4}),
		Usage:    wgpu.BufferUsageStorage | wgpu.BufferUsageCopySrc | wgpu.BufferUsageCopyDst,
	})
	exitOn(err)
	defer buffer.Release()

	dev, err := jit.Adopt(adapter, device, jit.Options{})
	exitOn(err)
	x, err := dev.AdoptBuffer(buffer)
	exitOn(err)
	defer func() { exitOn(dev.Close()) }()

	tensor, b := kernels.View(x, 0, kernels.F32, 4), dev.Batch()
	kernels.Mul(b, tensor, tensor, tensor)
	exitOn(b.Submit())
	fmt.Println(jit.Read[float32](context.Background(), x))
	// Output: [1 4 9 16] <nil>
}
