//go:build !js

package browser

import (
	"errors"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// Load fails, since there is no JavaScript here.
func Load() (driver.Runtime, error) {
	return nil, errors.New("the browser driver needs a program built with GOOS=js GOARCH=wasm")
}
