//go:build !cgo

package dawn

import "github.com/prewgsl/prewgsl/jit/internal/driver"

// Load fails, since the library is called through C.
func Load() (driver.Runtime, error) { return nil, driver.ErrNoCgo }
