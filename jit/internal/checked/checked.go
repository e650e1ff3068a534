// Package checked is the host's side of checked mode. It gives instrumented shaders the memory in which
// they track accesses and report, and turns their reports into errors and printed lines.
//
// Nothing in it is safe for concurrent use, except [Checker.Instrument].
package checked

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/internal/wgsl/instrument"
	"github.com/prewgsl/prewgsl/jit/internal/driver"
	"github.com/prewgsl/prewgsl/jit/internal/slots"
)

// Checks is a set of the things that checked mode looks for.
type Checks uint8

// These are the checks.
const (
	Asserts Checks = 1 << iota
	Bounds
	Races
	Scratch
	All = Asserts | Bounds | Races | Scratch
)

var checkNames = map[string]Checks{"": 0, "0": 0, "1": All, "all": All, "asserts": Asserts, "bounds": Bounds, "races": Races, "scratch": Scratch}

// UnmarshalText reads "all", or a list such as "bounds,races". It takes "1" for all, and "0" for none.
func (c *Checks) UnmarshalText(text []byte) error {
	*c = 0
	for name := range strings.SplitSeq(string(text), ",") {
		checks, isKnown := checkNames[strings.TrimSpace(name)]
		if !isKnown {
			return fmt.Errorf("%q is no check: write all, or a list of bounds, races, scratch and asserts", name)
		}
		*c |= checks
	}
	return nil
}

// variable names the checks when the options of a device don't.
const variable = "PREWGSL_CHECKED"

// ErrFinding is behind the error for a bug in a kernel.
var ErrFinding = errors.New("checked mode found a bug")

// Shader describes an instrumented shader.
type Shader = instrument.Shader

// Checker is the state of checked mode on one device.
type Checker struct {
	driver  driver.Device
	own     driver.Limits
	options instrument.Options
	output  io.Writer
	// zeros is copied over the arena to clear it.
	zeros     driver.Handle
	zerosSize int64
	warned    map[string]bool
}

// New returns nil if no check is asked for. Otherwise it takes the bindings that checks need out of the
// limits, so that kernels which are fitted to those leave room.
func New(drv driver.Device, checks Checks, output io.Writer, limits *driver.Limits) (*Checker, error) {
	if checks == 0 {
		if err := checks.UnmarshalText([]byte(os.Getenv(variable))); err != nil {
			return nil, fmt.Errorf("%s: %w", variable, err)
		}
	}
	if checks == 0 {
		return nil, nil
	}
	if output == nil {
		output = os.Stderr
	}
	c := &Checker{driver: drv, own: drv.Info().Limits, output: output, warned: map[string]bool{}}
	c.options = instrument.Options{
		Bounds: checks&Bounds != 0, Races: checks&Races != 0, Scratch: checks&Scratch != 0, WorkgroupMemory: limits.WorkgroupMemory,
		Software: drv.Info().Software,
	}
	limits.StorageBuffers = min(limits.StorageBuffers, c.own.StorageBuffers-1)
	limits.UniformBuffers = min(limits.UniformBuffers, c.own.UniformBuffers-1)
	return c, nil
}

// Admit refuses an entry point that leaves no room for the bindings of the checks. It accepts a nil Checker.
func (c *Checker) Admit(entry *wgsl.EntryPoint) error {
	if c == nil {
		return nil
	}
	counts, most := map[string]int{}, map[string]int{"storage": c.own.StorageBuffers, "uniform": c.own.UniformBuffers}
	for _, b := range entry.Bindings {
		if counts[b.Space]++; counts[b.Space] == most[b.Space] {
			return errors.Join(slots.ErrorAt(b.Offset, "checked mode needs a %s buffer of its own, and with %s the shader uses all %d "+
				"that the device allows: merge two of them, or run it unchecked", b.Space, b.Name, most[b.Space]), driver.ErrOverLimit)
		}
	}
	return nil
}

// Instrument adds the checks to an entry point.
func (c *Checker) Instrument(m *wgsl.Module, entry *wgsl.EntryPoint) (*wgsl.Module, *wgsl.EntryPoint, *Shader, error) {
	return instrument.Instrument(m, entry, c.options)
}
