package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/hostdata"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

// launchFlags describe one launch of a user's kernel.
type launchFlags struct {
	template templateFlags
	device   deviceFlags
	dataFlags
	textures  []string
	samplers  []string
	tuned     bool
	threads   []int
	groups    []int
	entry     string
	overrides []string
}

func (f *launchFlags) register(cmd *cobra.Command) {
	f.template.register(cmd)
	f.device.register(cmd)
	f.dataFlags.register(cmd)
	cmd.Flags().StringArrayVar(&f.textures, "texture", nil, "a texture, as `SPEC`")
	cmd.Flags().StringArrayVar(&f.samplers, "sampler", nil, "a sampler, as `NAME=linear|nearest[,repeat|mirror]`")
	cmd.Flags().IntSliceVar(&f.threads, "threads", nil, "launch `X[,Y[,Z]]` threads")
	cmd.Flags().IntSliceVar(&f.groups, "groups", nil, "launch `X[,Y[,Z]]` workgroups instead")
	cmd.Flags().StringVar(&f.entry, "entry", "", "the entry point, if there are several")
	cmd.Flags().StringArrayVar(&f.overrides, "override", nil, "set an override declaration, as `NAME=VALUE`")
	cmd.MarkFlagsMutuallyExclusive("threads", "groups")
}

// launch is what launchFlags describe.
type launch struct {
	grid     jit.Grid
	options  []jit.Option
	arrays   []*hostdata.Array // the buffers and the textures
	samplers map[string]jit.Sampler

	// Set by withDevice, which keeps a template that is there already.
	device   *jit.Device
	template *prewgsl.Template
	variant  prewgsl.Variant
	kernel   *jit.Kernel
	args     jit.Args
}

var boolNumbers = map[string]string{"false": "0", "true": "1"}

// grid returns what --threads or --groups says.
func (f *launchFlags) grid() (jit.Grid, error) {
	counts := slices.Concat(f.threads, f.groups)
	size := append(slices.Clone(counts), 1, 1)
	switch n := len(counts); {
	case n == 0:
		return jit.Grid{}, usagef("say how much to launch, with --threads or --groups")
	case n > 3 || slices.Min(counts) < 0:
		return jit.Grid{}, usagef("--threads and --groups take up to three counts, none of them negative")
	case len(f.groups) == 1:
		return jit.Groups(size[0]), nil
	case len(f.groups) > 1:
		return jit.Groups3D(size[0], size[1], size[2]), nil
	case n == 1:
		return jit.Threads(size[0]), nil
	case n == 2:
		return jit.Threads2D(size[0], size[1]), nil
	}
	return jit.Threads3D(size[0], size[1], size[2]), nil
}

// read checks the flags and reads their files, which needs no device.
func (f *launchFlags) read() (*launch, error) {
	grid, err := f.grid()
	if err != nil {
		return nil, err
	}
	l := &launch{grid: grid, options: []jit.Option{jit.Entry(f.entry)}}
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
	if l.arrays, err = f.readArrays(); err != nil {
		return nil, err
	}
	return l, f.readTextures(l)
}

// bucket is the class of sizes that a tuning of this launch is stored for. Counts of workgroups have
// four sizes, so that they never get the winner for as many threads: with smaller workgroups, that
// would leave work undone.
func (f *launchFlags) bucket() jit.Bucket {
	if len(f.groups) > 0 {
		return jit.BucketOf(append(slices.Clone(f.groups), 1, 1, 1)[:4]...)
	}
	return jit.BucketOf(f.threads...)
}

// tunedVariant returns the variant with the stored winner's parameters, if there is one.
func (f *launchFlags) tunedVariant(ctx context.Context, l *launch) prewgsl.Variant {
	tuned := l.device.Tuned(l.template, l.variant, f.bucket(), l.options...)
	if len(f.groups) == 0 || tuned.Key() != l.variant.Key() {
		return tuned
	}
	// The first release stored workgroups as it did threads. Such a winner is safe at the same workgroup size.
	shared := l.device.Tuned(l.template, l.variant, jit.BucketOf(f.groups...), l.options...)
	before, beforeErr := l.device.Compile(ctx, l.template, l.variant, l.options...)
	after, afterErr := l.device.Compile(ctx, l.template, shared, l.options...)
	if beforeErr == nil && afterErr == nil && before.WorkgroupSize() == after.WorkgroupSize() {
		return shared
	}
	return tuned
}

// withDevice compiles the template at path, uploads the buffers, and calls use.
func (f *launchFlags) withDevice(cmd *cobra.Command, path string, l *launch, use func() error) (err error) {
	ctx := cmd.Context()
	if l.template == nil {
		l.template, l.variant, err = f.template.load(path)
	} else {
		l.variant, err = l.template.Variant(f.template.spec(), f.template.defines...)
	}
	if err != nil {
		return err
	}
	if l.device, err = f.device.open(); err != nil {
		return err
	}
	defer closeDevice(l.device)
	if f.tuned {
		l.variant = f.tunedVariant(ctx, l)
	}
	if l.kernel, err = l.device.Compile(ctx, l.template, l.variant, l.options...); err != nil {
		return err
	}
	src, err := l.device.Expand(ctx, l.template, l.variant)
	if err != nil {
		return err
	}
	printDiagnostics(cmd.ErrOrStderr(), src.Warnings)
	if l.args, err = f.bind(src, l); err != nil {
		return err
	}
	return use()
}

// bind uploads the buffers, and packs the parameters of a variant that has compiled.
func (f *launchFlags) bind(src *prewgsl.Source, l *launch) (jit.Args, error) {
	args := jit.Args{}
	var unbound []*reflection.Binding
	var names []string
	for _, b := range l.kernel.Bindings() {
		names = append(names, b.Name)
		sampler, isSampler := l.samplers[b.Name]
		switch a := findArray(l.arrays, b.Name); {
		case a != nil:
			if err := a.Fit(b); err != nil {
				return nil, err
			}
		case isSampler && b.Sampler != nil:
			args[b.Name] = sampler
		case isSampler || b.Space == reflection.Handle:
			return nil, fmt.Errorf("nothing is bound to %s (%s): it needs %s", b.Name, b.Type, hostdata.FlagFor(b))
		case f.takesParams(b):
			unbound = append(unbound, b)
		}
	}
	packed, err := hostdata.PackParams(src.Text, unbound, f.params)
	if err != nil {
		return nil, err
	}
	for name, bytes := range packed {
		args[name] = bytes
	}
	given := slices.Sorted(maps.Keys(l.samplers))
	for _, a := range l.arrays {
		given = append(given, a.Name)
	}
	if i := slices.IndexFunc(given, func(name string) bool { return !l.kernel.Declares(name) }); i >= 0 {
		return nil, fmt.Errorf("the shader has no binding %s: the kernel uses %v", given[i], names)
	}
	for _, a := range l.arrays {
		if args[a.Name], err = l.upload(a, slices.Contains(names, a.Name)); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// upload puts an array on the device. One that the kernel doesn't use has yet to be fitted to anything.
func (l *launch) upload(a *hostdata.Array, isUsed bool) (any, error) {
	if !isUsed {
		if err := a.FitAlone(); err != nil {
			return nil, err
		}
	}
	if a.Texture != nil {
		return uploadTexture(l.device, a)
	}
	return upload(l.device, a)
}

// takesParams reports whether --param fills a binding: a uniform, or a read-only struct if there
// are any settings.
func (f *launchFlags) takesParams(b *reflection.Binding) bool {
	return b.Space == reflection.Uniform || len(f.params) > 0 && b.Access == reflection.Read && b.Type.Kind == reflection.Struct
}
