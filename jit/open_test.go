//go:build cgo

package jit

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cogentcore/webgpu/wgpu"

	"github.com/prewgsl/prewgsl/jit/internal/native"
)

func TestMissingLibraryIsNoFallback(t *testing.T) {
	t.Setenv(driverVariable, "")
	t.Setenv(native.PathVariable, filepath.Join(t.TempDir(), "absent.so"))
	if _, err := Open(Options{}); err == nil || !strings.Contains(err.Error(), "absent.so") {
		t.Errorf("got %v", err)
	}
	if got := newFixture(t, Options{Driver: "builtin"}).Info().Driver; got != "builtin" {
		t.Errorf("opened %s", got)
	}
}

func TestAdoptSharesTheQueueAndTheBuffers(t *testing.T) {
	own := newFixture(t, Options{Driver: "builtin"})
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir()) // or the binding's OpenGL probe complains
	instance := wgpu.CreateInstance(nil)
	defer instance.Release()
	adapter, err := instance.RequestAdapter(nil)
	own.check(err)
	defer adapter.Release()
	device, err := adapter.RequestDevice(nil)
	own.check(err)
	defer device.Release()
	queue := device.GetQueue()
	defer queue.Release()
	buffer, err := device.CreateBuffer(&wgpu.BufferDescriptor{
		Size: 16, Usage: wgpu.BufferUsageStorage | wgpu.BufferUsageCopySrc | wgpu.BufferUsageCopyDst,
	})
	own.check(err)
	defer buffer.Release()
	own.check(queue.WriteBuffer(buffer, 0, []byte{100, 0, 0, 0}))

	// The second round shows that Close left both to their owner.
	for round := range uint32(2) {
		d, err := Adopt(adapter, device, Options{})
		own.check(err)
		f := fixture{d, t}
		data, err := d.AdoptBuffer(buffer)
		f.check(err)
		f.check(f.count(f.kernel(counterShader), data, 1))
		f.expectWord(data, 101+round)
		f.check(d.Close())
	}
	if _, err := own.AdoptBuffer(buffer); err == nil {
		t.Error("a device of our own adopted a buffer")
	}
	if _, err := Adopt(nil, nil, Options{}); err == nil {
		t.Error("nothing was adopted")
	}
}
