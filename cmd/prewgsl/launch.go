package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/hostdata"
	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// launchFlags describe one launch of a user's kernel.
type launchFlags struct {
	template templateFlags
	device   deviceFlags
	dataFlags
	tuned     bool
	threads   int
	groups    []int
	entry     string
	overrides []string
}

func (f *launchFlags) register(cmd *cobra.Command) {
	f.template.register(cmd)
	f.device.register(cmd)
	f.dataFlags.register(cmd)
	cmd.Flags().IntVar(&f.threads, "threads", 0, "launch `N` threads along x")
	cmd.Flags().IntSliceVar(&f.groups, "groups", nil, "launch `X[,Y[,Z]]` workgroups instead")
	cmd.Flags().StringVar(&f.entry, "entry", "", "the entry point, if there are several")
	cmd.Flags().StringArrayVar(&f.overrides, "override", nil, "set an override declaration, as `NAME=VALUE`")
	cmd.MarkFlagsMutuallyExclusive("threads", "groups")
}

// launch is what launchFlags describe.
type launch struct {
	grid    jit.Grid
	options []jit.Option
	arrays  []*hostdata.Array

	// Set by withDevice.
	device   *jit.Device
	template *prewgsl.Template
	variant  prewgsl.Variant
	kernel   *jit.Kernel
	args     jit.Args
}

var boolNumbers = map[string]string{"false": "0", "true": "1"}

// read checks the flags and reads their files, which needs no device.
func (f *launchFlags) read(cmd *cobra.Command) (*launch, error) {
	l := &launch{grid: jit.Threads(f.threads), options: []jit.Option{jit.Entry(f.entry)}}
	switch n := len(f.groups); {
	case n == 0 && !cmd.Flags().Changed("threads"):
		return nil, usagef("say how much to launch, with --threads or --groups")
	case n > 3 || f.threads < 0 || n > 0 && slices.Min(f.groups) < 0:
		return nil, usagef("--threads takes a count, and --groups up to three")
	case n == 1:
		l.grid = jit.Groups(f.groups[0])
	case n > 1:
		size := append(slices.Clone(f.groups), 1)
		l.grid = jit.Groups3D(size[0], size[1], size[2])
	}
	for _, setting := range f.overrides {
		name, text, err := cutSetting("override", setting)
		if err != nil {
			return nil, err
		}
		value, err := strconv.ParseFloat(cmp.Or(boolNumbers[text], text), 64)
		if err != nil {
			return nil, usagef("--override %s: %q is not a number, true or false", name, text)
		}
		l.options = append(l.options, jit.Override(name, value))
	}
	var err error
	l.arrays, err = f.arrays()
	return l, err
}

// bucket is the class of sizes that a tuning of this launch is stored for.
func (f *launchFlags) bucket() jit.Bucket {
	if len(f.groups) > 0 {
		return jit.BucketOf(f.groups...)
	}
	return jit.BucketOf(f.threads)
}

// withDevice compiles the template at path, uploads the buffers, and calls use.
func (f *launchFlags) withDevice(ctx context.Context, path string, l *launch, use func() error) (err error) {
	if l.template, l.variant, err = f.template.load(path); err != nil {
		return err
	}
	if l.device, err = f.device.open(); err != nil {
		return err
	}
	defer closeDevice(l.device)
	if f.tuned {
		l.variant = l.device.Tuned(l.template, l.variant, f.bucket())
	}
	if l.kernel, err = l.device.Compile(ctx, l.template, l.variant, l.options...); err != nil {
		return err
	}
	if l.args, err = f.bind(ctx, l); err != nil {
		return err
	}
	return use()
}

// bind uploads the buffers, and packs the parameters of a variant that has compiled.
func (f *launchFlags) bind(ctx context.Context, l *launch) (jit.Args, error) {
	src, err := l.device.Expand(ctx, l.template, l.variant)
	if err != nil {
		return nil, err
	}
	module, err := wgsl.Parse(src.Text)
	if err != nil {
		return nil, err
	}
	var unbound []*wgsl.Binding
	var names []string
	for _, b := range module.Bindings {
		names = append(names, b.Name)
		if a := findArray(l.arrays, b.Name); a != nil {
			if err := a.CheckFits(b); err != nil {
				return nil, err
			}
		} else if f.takesParams(module, b) {
			unbound = append(unbound, b)
		}
	}
	packed, err := hostdata.PackParams(src.Text, unbound, f.params)
	if err != nil {
		return nil, err
	}
	args := jit.Args{}
	for name, bytes := range packed {
		args[name] = bytes
	}
	for _, a := range l.arrays {
		if !slices.Contains(names, a.Name) {
			return nil, fmt.Errorf("the shader has no binding %s, only %v", a.Name, names)
		}
		if args[a.Name], err = upload(l.device, a); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// takesParams reports whether --param fills a binding that the entry point uses: a uniform, or
// a read-only struct if there are any settings.
func (f *launchFlags) takesParams(module *wgsl.Module, b *wgsl.Binding) bool {
	used := slices.ContainsFunc(module.EntryPoints, func(e *wgsl.EntryPoint) bool {
		return e.Stage == "compute" && (f.entry == "" || f.entry == e.Name) && slices.Contains(e.Bindings, b)
	})
	given := len(f.params) > 0
	return used && (b.Space == "uniform" || given && !b.Writable && b.Type.Kind == wgsl.Struct)
}
