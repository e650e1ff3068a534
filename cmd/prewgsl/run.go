package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/hostdata"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
	"github.com/prewgsl/prewgsl/prewgsl/reload"
)

func init() { commands = append(commands, newRunCommand) }

type runFlags struct {
	launch      launchFlags
	print, save []string
	time, watch bool
}

func newRunCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Compile a kernel and run it on a device",
		Long: `run compiles one variant of a template and launches it once. Buffers, textures and samplers are
bound by the names of the shader's variables, and --param fills the fields of its uniforms.

` + bufferHelp + "\n" + textureHelp,
		Example: `  prewgsl run axpy.wgsl --threads 3 --buffer x=f32:1,2,3 --buffer y=f32:10,20,30 \
      --param n=3 --param a=0.5 --print y
  prewgsl run blur.wgsl --groups 64,64 --buffer src=@in.npy --buffer 'dst=f32[512,512]' --save dst=out.npy --time
  prewgsl run sharpen.wgsl --threads 640,480 --texture src=@in.png --sampler s=linear \
      --texture 'dst=rgba8unorm[480,640]' --save dst=out.png --watch`,
		Args: oneFile,
		RunE: f.run,
	}
	f.launch.register(cmd)
	f.launch.device.registerChecked(cmd)
	cmd.Flags().StringArrayVar(&f.print, "print", nil, "print the buffer or texture `NAME` afterwards, on one line")
	cmd.Flags().StringArrayVar(&f.save, "save", nil, "save a buffer or texture afterwards, as `NAME=FILE.npy` or, for a texture, NAME=FILE.png")
	cmd.Flags().BoolVar(&f.time, "time", false, "then time the kernel over many runs")
	cmd.Flags().BoolVar(&f.watch, "watch", false, "keep running, and launch again when a file of the template changes")
	cmd.Flags().BoolVar(&f.launch.tuned, "tuned", false, "use the parameters that \"tune\" stored for this launch, if any")
	return cmd
}

// output is a buffer or a texture to print, or to save if it has a path.
type output struct {
	array *hostdata.Array
	path  string
}

func (f *runFlags) outputs(arrays []*hostdata.Array) ([]output, error) {
	var outputs []output
	add := func(name, path string) error {
		outputs = append(outputs, output{findArray(arrays, name), path})
		if findArray(arrays, name) == nil {
			return usagef("no --buffer or --texture is named %s", name)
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

// emit reads a texture or a region back, and prints or saves it.
func (o output) emit(ctx context.Context, cmd *cobra.Command, from any) (err error) {
	var data []byte
	if texture, ok := from.(*jit.Texture); ok {
		data, err = jit.ReadTexture[byte](ctx, texture)
	} else {
		data, err = jit.Read[byte](ctx, from.(jit.Region))
	}
	if err != nil {
		return err
	}
	return o.write(cmd, data)
}

// write prints or saves what a device held.
func (o output) write(cmd *cobra.Command, data []byte) error {
	if o.array.SetDeviceData(data); o.path != "" {
		return o.array.Save(o.path)
	}
	_, err := cmd.OutOrStdout().Write(o.array.Text())
	return err
}

func (f *runFlags) run(cmd *cobra.Command, files []string) error {
	if !f.watch {
		return f.runTemplate(cmd, files[0], nil)
	}
	if files[0] == "-" {
		return usagef("--watch needs a file, and cannot watch standard input")
	}
	// No edit of the template can mend a flag.
	if _, _, err := f.read(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cmd.SetContext(ctx)
	watcher, err := reload.Watch(ctx, files[0], reload.Options{
		IncludeDirs: f.launch.template.includeDirs,
		Validate:    func(_ context.Context, t *prewgsl.Template) error { return f.runTemplate(cmd, files[0], t) },
	})
	if err != nil {
		return err
	}
	for isOpen := true; isOpen; _, isOpen = <-watcher.Changed() {
		_, err := watcher.Current()
		switch _, isUsage := errors.AsType[usageError](err); {
		case isUsage:
			return err
		case ctx.Err() != nil:
		case err != nil:
			printError(cmd.ErrOrStderr(), err)
		default:
			fprintf(cmd.ErrOrStderr(), "ran %s\n", files[0])
		}
	}
	return nil
}

func (f *runFlags) read() (*launch, []output, error) {
	l, err := f.launch.read()
	if err != nil {
		return nil, nil, err
	}
	outputs, err := f.outputs(l.arrays)
	return l, outputs, err
}

// runTemplate launches t, or the template at path if t is nil. Each call starts from the flags' own data.
func (f *runFlags) runTemplate(cmd *cobra.Command, path string, t *prewgsl.Template) error {
	l, outputs, err := f.read()
	if err != nil {
		return err
	}
	l.template = t
	return f.launch.withDevice(cmd, path, l, func() error { return f.execute(cmd, l, outputs) })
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
		if err := o.emit(ctx, cmd, l.args[o.array.Name]); err != nil {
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
