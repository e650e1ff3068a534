package jit

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/prewgsl/prewgsl/jit/internal/browser"
	"github.com/prewgsl/prewgsl/jit/internal/builtin"
	"github.com/prewgsl/prewgsl/jit/internal/dawn"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/native"
)

// driverVariable names the driver when Options.Driver doesn't.
const driverVariable = "PREWGSL_DRIVER"

// Drivers returns the drivers that can exist on this platform, in the order that Open prefers them.
// It takes Dawn only when asked to.
func Drivers() []string {
	if runtime.GOOS == "js" {
		return []string{"browser"}
	}
	return []string{"native", "builtin", "dawn"}
}

// Adapters returns the names of a driver's adapters, best first, or why it has none.
// The driver is chosen as for [Options].
func Adapters(driver string) ([]string, error) {
	loaded, err := loadDriver(driver)
	if err != nil {
		return nil, err
	}
	return loaded.Adapters()
}

func openDriver(opts Options) (driver.Device, error) {
	loaded, err := loadDriver(opts.Driver)
	if err != nil {
		return nil, err
	}
	return loaded.Open(opts.Adapter)
}

func loadDriver(name string) (driver.Runtime, error) {
	chosen := cmp.Or(name, os.Getenv(driverVariable))
	if runtime.GOOS == "js" && chosen != "browser" {
		if chosen != "" {
			return nil, fmt.Errorf("a WebAssembly build has only the browser driver, not %q", chosen)
		}
		chosen = "browser"
	}
	switch chosen {
	case "builtin":
		return builtin.Load()
	case "native":
		return native.Load()
	case "dawn":
		return dawn.Load()
	case "browser":
		return browser.Load()
	case "":
		if loaded, err := native.Load(); !errors.Is(err, native.ErrNotInstalled) {
			return loaded, err
		}
		return builtin.Load()
	}
	if name == "" {
		return nil, fmt.Errorf("%s is builtin, native, dawn or browser, not %q", driverVariable, chosen)
	}
	return nil, fmt.Errorf("a driver is builtin, native, dawn or browser, not %q", chosen)
}
