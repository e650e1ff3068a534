//go:build cgo

package builtin

import (
	"strings"
	"testing"

	cogent "github.com/cogentcore/webgpu/wgpu"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/drivertest"
)

func openWithBinding(t *testing.T) (*cogent.Adapter, *cogent.Device) {
	t.Helper()
	if _, err := linked().Adapters(); err != nil {
		t.Fatal(err)
	}
	instance := cogent.CreateInstance(nil) // with a descriptor, the binding passes uninitialised memory
	t.Cleanup(instance.Release)
	adapter, err := instance.RequestAdapter(nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(adapter.Release)
	device, err := adapter.RequestDevice(nil)
	if err != nil {
		t.Fatal(err)
	}
	return adapter, device
}

func adopt(t *testing.T, adapter *cogent.Adapter, device *cogent.Device) driver.Device {
	adopted, err := Adopt(adapter, device)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(adopted.Close)
	return adopted
}

func openAdopted(t *testing.T) driver.Device {
	adapter, device := openWithBinding(t)
	defer device.Release() // ours is enough, and the owner's would abort once the device is lost
	return adopt(t, adapter, device)
}

func TestAdoptedDeviceConforms(t *testing.T) { drivertest.RunDevice(t, openAdopted(t)) }

func TestAdoptedBuffers(t *testing.T) {
	adapter, device := openWithBinding(t)
	defer device.Release()
	_, other := openWithBinding(t)
	defer other.Release()
	adopted, err := Adopt(adapter, device)
	if err != nil {
		t.Fatal(err)
	}
	defer adopted.Close()

	const usage = cogent.BufferUsageStorage | cogent.BufferUsageCopySrc | cogent.BufferUsageCopyDst
	const contents = "sixteen letters."
	create := func(device *cogent.Device, usage cogent.BufferUsage, contents string) *cogent.Buffer {
		buffer, err := device.CreateBufferInit(&cogent.BufferInitDescriptor{Contents: []byte(contents), Usage: usage})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(buffer.Release)
		return buffer
	}
	good := create(device, usage, contents)
	handle, size, err := adopted.Buffer(good)
	if err != nil {
		t.Fatal(err)
	}
	got := make([]byte, size)
	if err := adopted.Read(t.Context(), handle, 0, got); err != nil || string(got) != contents {
		t.Errorf("read %q, %v", got, err)
	}
	for want, buffer := range map[string]*cogent.Buffer{
		"no buffer":      nil,
		"already":        good,
		"another device": create(other, usage, contents),
		"usage":          create(device, cogent.BufferUsageStorage, contents),
		"multiple of 16": create(device, usage, "four"),
	} {
		if _, _, err := adopted.Buffer(buffer); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
