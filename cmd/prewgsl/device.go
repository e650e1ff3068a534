package main

import (
	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/jit"
)

// deviceFlags are the flags of every command that opens a device.
type deviceFlags struct{ options jit.Options }

func (f *deviceFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.options.Driver, "driver", "", "builtin, native or dawn (default: native if its library is found)")
	cmd.Flags().StringVar(&f.options.Adapter, "adapter", "", "a part of the adapter's name (default: the best one)")
	drivers := cobra.FixedCompletions([]string{"builtin", "native", "dawn"}, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("driver", drivers) // fails only for a flag that doesn't exist
}

// registerChecked is for the commands that can run in checked mode.
func (f *deviceFlags) registerChecked(cmd *cobra.Command) {
	cmd.Flags().Func("checked", "look for bugs in kernels, and run #assert and #print; `CHECKS` may list bounds, races, scratch and asserts",
		func(checks string) error { return f.options.Checks.UnmarshalText([]byte(checks)) })
	cmd.Flags().Lookup("checked").NoOptDefVal = "all"
}

func (f *deviceFlags) open() (*jit.Device, error) {
	switch f.options.Driver {
	case "", "builtin", "native", "dawn", "browser":
		return jit.Open(f.options)
	}
	return nil, usagef("--driver is builtin, native or dawn, not %q", f.options.Driver)
}

// closeDevice is for defer. Close fails only if it is called twice.
func closeDevice(dev *jit.Device) { _ = dev.Close() }
