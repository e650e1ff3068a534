package native

/*
#include <stdint.h>
static uint32_t call_version(uintptr_t function) { return ((uint32_t (*)(void))function)(); }
*/
import "C"

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/wgpu"
)

// Load loads the library that PathVariable names, or else the one on the system's library path.
// A library stays loaded until the process ends.
func Load() (driver.Runtime, error) {
	if path := os.Getenv(PathVariable); path != "" {
		r, err := load(path)
		if err != nil {
			return nil, fmt.Errorf("%s=%s: %w", PathVariable, path, err)
		}
		return r, nil
	}
	reason := ErrNotInstalled
	for _, path := range installed() {
		r, err := load(path)
		if err == nil {
			return r, nil
		}
		reason = fmt.Errorf("%w (%s: %w)", ErrNotInstalled, path, err)
	}
	return nil, reason
}

// installed returns the copies of the library on the system's path. We search it ourselves, since
// every system's loader would look in the working folder too, if only for an empty element.
func installed() []string {
	name, variable := "libwgpu_native.so", "LD_LIBRARY_PATH"
	folders := []string{"/usr/local/lib", "/usr/local/lib64", "/usr/lib64", "/usr/lib"}
	switch runtime.GOOS {
	case "darwin":
		name, variable = "libwgpu_native.dylib", "DYLD_LIBRARY_PATH"
		folders = []string{"/opt/homebrew/lib", "/usr/local/lib"}
	case "windows":
		name, variable, folders = "wgpu_native.dll", "PATH", nil
	default:
		triplet := map[string]string{"amd64": "x86_64-linux-gnu", "arm64": "aarch64-linux-gnu"}[runtime.GOARCH]
		folders = append(folders, filepath.Join("/usr/lib", triplet))
	}
	var found []string
	for _, folder := range append(filepath.SplitList(os.Getenv(variable)), folders...) {
		path := filepath.Join(folder, name)
		if _, err := os.Stat(path); err == nil && filepath.IsAbs(folder) {
			found = append(found, path)
		}
	}
	return found
}

func load(path string) (*wgpu.Runtime, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	lookup, err := openLibrary(path)
	if err != nil {
		return nil, err
	}
	// The ABI changes with each major version, so nothing else may be called first.
	getVersion := lookup("wgpuGetVersion")
	if getVersion == 0 {
		return nil, fmt.Errorf("it is not wgpu-native %d: it has no wgpuGetVersion", majorVersion)
	}
	v := uint32(C.call_version(C.uintptr_t(getVersion)))
	version := fmt.Sprintf("wgpu-native %d.%d.%d.%d", v>>24, v>>16&255, v>>8&255, v&255)
	if v>>24 != majorVersion {
		return nil, fmt.Errorf("it is %s, and version %d is needed", version, majorVersion)
	}
	r := &wgpu.Runtime{Driver: "native", Version: version, V27: true}
	for _, name := range wgpu.FunctionNames() {
		address := lookup(name)
		if address == 0 {
			return nil, fmt.Errorf("this build of %s has no %s", version, name)
		}
		r.Functions = append(r.Functions, address)
	}
	return r, guardAgainstLoss(getVersion)
}

const majorVersion = 27
