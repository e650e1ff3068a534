package jit

import (
	"sync"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/probe"
)

func (d *Device) Driver() driver.Device          { return d.driver }
func (d *Device) SetDriver(drv driver.Device)    { d.driver = drv }
func (d *Device) Mutex() *sync.Mutex             { return &d.mu }
func (d *Device) Probes() *probe.Results         { return d.probes }
func (d *Device) PoseAs(adapter, version string) { d.info.Adapter, d.info.Version = adapter, version }
func (d *Device) KeptKernels() int               { return d.compiler.evictable.Len() + d.compiler.pipelines.Len() }
func (b *Buffer) Holders() int                   { return b.memory.holders }
func (k *Kernel) IsResident() bool               { return k.pipeline.handle != 0 }

func (d *Device) LimitEvictable(n int) {
	d.compiler.evictable.Limit = n
	d.residents.Resize(n)
}
