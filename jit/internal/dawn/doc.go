// Package dawn is the driver on Dawn's shared library, which it loads at run time.
package dawn

import "errors"

// PathVariable is the environment variable that names the library.
const PathVariable = "PREWGSL_DAWN"

// ErrNotInstalled means that no library was named, and that the system has no suitable one.
var ErrNotInstalled = errors.New("the library webgpu_dawn was not found: build Dawn as one shared library, " +
	"and set " + PathVariable + " to its path")
