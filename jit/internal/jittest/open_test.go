//go:build cgo

package jittest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cogentcore/webgpu/wgpu"

	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/jit/internal/native"
)

func TestMissingLibraryIsNoFallback(t *testing.T) {
	t.Setenv("PREWGSL_DRIVER", "")
	t.Setenv(native.PathVariable, filepath.Join(t.TempDir(), "absent.so"))
	if _, err := jit.Open(jit.Options{}); err == nil || !strings.Contains(err.Error(), "absent.so") {
		t.Errorf("got %v", err)
	}
	if got := New(t, jit.Options{Driver: "builtin"}).Info().Driver; got != "builtin" {
		t.Errorf("opened %s", got)
	}
}

func TestAdoptSharesTheQueueAndTheBuffers(t *testing.T) {
	own := New(t, jit.Options{Driver: "builtin"})
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir()) // or the binding's OpenGL probe complains
	instance := wgpu.CreateInstance(nil)
	defer instance.Release()
	adapter, err := instance.RequestAdapter(nil)
	own.Check(err)
	defer adapter.Release()
	device, err := adapter.RequestDevice(nil)
	own.Check(err)
	defer device.Release()
	queue := device.GetQueue()
	defer queue.Release()
	buffer, err := device.CreateBuffer(&wgpu.BufferDescriptor{
		Size: 16, Usage: wgpu.BufferUsageStorage | wgpu.BufferUsageCopySrc | wgpu.BufferUsageCopyDst,
	})
	own.Check(err)
	defer buffer.Release()
	own.Check(queue.WriteBuffer(buffer, 0, []byte{100, 0, 0, 0}))

	// The second round shows that Close left both to their owner.
	for round := range uint32(2) {
		d, err := jit.Adopt(adapter, device, jit.Options{})
		own.Check(err)
		f := Fixture{d, t}
		data, err := d.AdoptBuffer(buffer)
		f.Check(err)
		f.Check(f.Count(f.Kernel(CounterShader), data, 1))
		f.ExpectWord(data, 101+round)
		f.Check(d.Close())
	}
	if _, err := own.AdoptBuffer(buffer); err == nil {
		t.Error("a device of our own adopted a buffer")
	}
	if _, err := jit.Adopt(nil, nil, jit.Options{}); err == nil {
		t.Error("nothing was adopted")
	}
}
