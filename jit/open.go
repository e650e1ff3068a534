package jit

import (
	"github.com/prewgsl/prewgsl/jit/internal/builtin"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

func openDriver(opts Options) (driver.Device, error) {
	runtime, err := builtin.Load()
	if err != nil {
		return nil, err
	}
	return runtime.Open(opts.Adapter)
}
