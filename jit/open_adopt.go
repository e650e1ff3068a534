//go:build cgo

package jit

import (
	"github.com/cogentcore/webgpu/wgpu"

	"github.com/prewgsl/prewgsl/jit/internal/builtin"
)

// Adopt is [Open] for a device that the program opened itself, from this adapter. Close leaves
// that device open. The program must not call the binding while another goroutine is in jit,
// since they would take each other's errors.
func Adopt(adapter *wgpu.Adapter, device *wgpu.Device, opts Options) (*Device, error) {
	adopted, err := builtin.Adopt(adapter, device)
	if err != nil {
		return nil, err
	}
	return newDevice(adopted, opts)
}

// AdoptBuffer shares a buffer of the device given to [Adopt]. Its usage must include Storage,
// CopySrc and CopyDst, and its size must be a multiple of 16. The program still owns it, but must
// not map or destroy it before the result is released.
func (d *Device) AdoptBuffer(buffer *wgpu.Buffer) (b *Buffer, err error) {
	err = d.withAdopted(func(adopted *builtin.Adopted) error {
		handle, size, err := adopted.Buffer(buffer)
		if err == nil {
			b = d.own(d.memoryOf(handle), size)
		}
		return err
	})
	return b, err
}
