// Package native is the driver on wgpu-native 27, which it loads at run time.
package native

import "errors"

// PathVariable is the environment variable that names the library.
const PathVariable = "PREWGSL_WGPU_NATIVE"

// ErrNotInstalled means that no library was named, and that the system has no suitable one.
var ErrNotInstalled = errors.New("wgpu-native 27 was not found: install it (conda-forge has it as wgpu-native), " +
	"and set " + PathVariable + " to the library's path")
