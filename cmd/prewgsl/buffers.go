package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/hostdata"
	"github.com/prewgsl/prewgsl/jit"
)

const bufferHelp = `A buffer is x=f32:1,2,3 or x=f32[2,3]:1,2,3,4,5,6 or x=u32[1024] (zeros) or x=@in.npy.
Its type is f32, f16, bf16, i32, u32, i16, u16, i8 or u8. 64-bit .npy data becomes 32-bit.`

// dataFlags are --buffer and --param.
type dataFlags struct {
	buffers []string
	params  []string
}

func (f *dataFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.buffers, "buffer", nil, "a buffer, as `SPEC`")
	cmd.Flags().StringArrayVar(&f.params, "param", nil, "a parameter, as `NAME=VALUE`")
}

// arrays reads the buffers, in the order of their flags, and narrows their 64-bit numbers.
func (f *dataFlags) arrays() ([]*hostdata.Array, error) {
	arrays, err := f.readArrays()
	for _, a := range arrays {
		err = errors.Join(err, a.Narrow())
	}
	return arrays, err
}

// readArrays leaves 64-bit numbers as they are, for a caller that has bindings to give them a type.
func (f *dataFlags) readArrays() ([]*hostdata.Array, error) {
	var arrays []*hostdata.Array
	for _, spec := range f.buffers {
		a, err := hostdata.ParseSpec(spec)
		if errors.Is(err, hostdata.ErrSpec) {
			return nil, usageError{err}
		}
		if err != nil {
			return nil, err
		}
		if findArray(arrays, a.Name) != nil {
			return nil, usagef("--buffer gives %s twice", a.Name)
		}
		arrays = append(arrays, a)
	}
	return arrays, nil
}

func findArray(arrays []*hostdata.Array, name string) *hostdata.Array {
	if i := slices.IndexFunc(arrays, func(a *hostdata.Array) bool { return a.Name == name }); i >= 0 {
		return arrays[i]
	}
	return nil
}

func upload(dev *jit.Device, a *hostdata.Array) (*jit.Buffer, error) {
	buffer, err := dev.NewBuffer(int64(a.DeviceSize()))
	if err == nil {
		err = jit.Write(buffer, a.DeviceData())
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", a.Name, err)
	}
	return buffer, nil
}

// cutSetting splits the NAME=VALUE of a flag.
func cutSetting(flag, setting string) (name, value string, err error) {
	name, value, _ = strings.Cut(setting, "=")
	if name == "" || value == "" {
		return "", "", usagef("--%s takes NAME=VALUE, not %q", flag, setting)
	}
	return name, value, nil
}

// printTime times a program. The figure goes to stderr if stdout holds values.
func printTime(ctx context.Context, cmd *cobra.Command, program *jit.Program, printedValues bool) error {
	took, err := program.Time(ctx)
	if err != nil {
		return err
	}
	w := cmd.OutOrStdout()
	if printedValues {
		w = cmd.ErrOrStderr()
	}
	fprintf(w, "%.2f µs a run\n", took.Seconds()*1e6)
	return nil
}
