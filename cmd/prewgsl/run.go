package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/hostdata"
	"github.com/prewgsl/prewgsl/jit"
)

func init() { commands = append(commands, newRunCommand) }

type runFlags struct {
	launch      launchFlags
	print, save []string
	time        bool
}

func newRunCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Compile a kernel and run it on a device",
		Long: `run compiles one variant of a template and launches it once. Buffers are bound by the names
of the shader's variables, and --param fills the fields of its uniforms.

` + bufferHelp,
		Example: `  prewgsl run axpy.wgsl --threads 3 --buffer x=f32:1,2,3 --buffer y=f32:10,20,30 \
      --param n=3 --param a=0.5 --print y
  prewgsl run blur.wgsl --groups 64,64 --buffer src=@in.npy --buffer 'dst=f32[512,512]' --save dst=out.npy --time`,
		Args: oneFile,
		RunE: f.run,
	}
	f.launch.register(cmd)
	cmd.Flags().StringArrayVar(&f.print, "print", nil, "print the buffer `NAME` afterwards, on one line")
	cmd.Flags().StringArrayVar(&f.save, "save", nil, "save a buffer afterwards, as `NAME=FILE.npy`")
	cmd.Flags().BoolVar(&f.time, "time", false, "then time the kernel over many runs")
	cmd.Flags().BoolVar(&f.launch.tuned, "tuned", false, "use the parameters that \"tune\" stored for this launch, if any")
	return cmd
}

// output is a buffer to print, or to save if it has a path.
type output struct {
	array *hostdata.Array
	path  string
}

func (f *runFlags) outputs(arrays []*hostdata.Array) ([]output, error) {
	var outputs []output
	add := func(name, path string) error {
		outputs = append(outputs, output{findArray(arrays, name), path})
		if findArray(arrays, name) == nil {
			return usagef("no --buffer is named %s", name)
		}
		return nil
	}
	for _, name := range f.print {
		if err := add(name, ""); err != nil {
			return nil, err
		}
	}
	for _, setting := range f.save {
		name, path, err := cutSetting("save", setting)
		if err == nil {
			err = add(name, path)
		}
		if err != nil {
			return nil, err
		}
	}
	return outputs, nil
}

// checkSaves refuses, before any work is done, an output that would replace a file of the user's.
func checkSaves(inputs []string, read []*hostdata.Array, outputs ...output) error {
	saves := map[*hostdata.Array][]string{}
	for _, o := range outputs {
		if o.path != "" {
			saves[o.array] = append(saves[o.array], o.path)
		}
	}
	return hostdata.CheckSaves(inputs, read, saves)
}

// emit reads the buffer back, and prints or saves it.
func (o output) emit(ctx context.Context, cmd *cobra.Command, from jit.Region) error {
	data, err := jit.Read[byte](ctx, from)
	if err != nil {
		return err
	}
	if o.array.SetDeviceData(data); o.path != "" {
		return o.array.Save(o.path)
	}
	_, err = cmd.OutOrStdout().Write(o.array.Text())
	return err
}

func (f *runFlags) run(cmd *cobra.Command, files []string) error {
	l, err := f.launch.read()
	if err != nil {
		return err
	}
	outputs, err := f.outputs(l.arrays)
	if err != nil {
		return err
	}
	return f.launch.withDevice(cmd.Context(), files[0], l, func() error { return f.execute(cmd, l, outputs) })
}

func (f *runFlags) execute(cmd *cobra.Command, l *launch, outputs []output) error {
	files, err := l.template.Files()
	if err == nil {
		err = checkSaves(files, l.arrays, outputs...)
	}
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	b := l.device.Batch()
	b.Dispatch(l.kernel, l.grid, l.args)
	program, err := runOnce(ctx, b)
	if err != nil {
		return err
	}
	for _, o := range outputs {
		if err := o.emit(ctx, cmd, l.args[o.array.Name].(*jit.Buffer)); err != nil {
			return err
		}
	}
	if f.time {
		return printTime(ctx, cmd, program, len(f.print) > 0)
	}
	return nil
}

// runOnce runs a batch to its end, and returns it as a program that can be timed.
func runOnce(ctx context.Context, b *jit.Batch) (*jit.Program, error) {
	program, err := b.Record()
	if err == nil {
		err = program.Run()
	}
	if err == nil {
		err = b.Device().Wait(ctx)
	}
	return program, err
}
