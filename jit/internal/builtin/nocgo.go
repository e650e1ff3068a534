//go:build !cgo

package builtin

import "github.com/prewgsl/prewgsl/jit/internal/driver"

// Load fails, since the runtime is a C library.
func Load() (driver.Runtime, error) { return nil, driver.ErrNoCgo }
