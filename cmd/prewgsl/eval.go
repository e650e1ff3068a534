package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/hostdata"
	"github.com/prewgsl/prewgsl/internal/wgsl"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
)

func init() { commands = append(commands, newEvalCommand) }

type evalFlags struct {
	data       dataFlags
	device     deviceFlags
	typ, save  string
	wgsl, time bool
}

func newEvalCommand() *cobra.Command {
	var f evalFlags
	cmd := &cobra.Command{
		Use:   "eval EXPRESSION",
		Short: "Compile an expression on tensors to one kernel, and print its result",
		Long: `eval has WGSL's operators, select, math functions and casts, and sigmoid, silu, gelu and relu.
row_sum, row_max, row_min and row_mean reduce the last axis and broadcast back. Name a part
with let, as in "let e = exp(x); e / row_sum(e)".

A buffer is x=f32:1,2,3 or x=f32[2,3]:1,2,3,4,5,6 or x=f16[1024] (zeros) or x=@in.npy. Its type is
f32, f16, bf16, i32, i16 or u32, and buffers broadcast as in NumPy. A parameter is a float, unless it
and every buffer are integers.`,
		Example: `  prewgsl eval 'a * b + s' --buffer a=f32:1,2,3 --buffer b=f32:4,5,6 --param s=0.5
  prewgsl eval 'x / row_sum(x)' --buffer x=@in.npy --save out.npy --time
  prewgsl eval 'silu(x)' --buffer 'x=f16[4096]' --wgsl`,
		Args: cobra.ExactArgs(1),
		RunE: f.run,
	}
	f.data.register(cmd)
	f.device.register(cmd)
	cmd.Flags().StringVar(&f.typ, "type", "", "the result's type (default: f32, or i32 or u32 for integers, comparisons, and whole results that f32 would round)")
	cmd.Flags().StringVar(&f.save, "save", "", "save the result as `FILE.npy`, and don't print it")
	cmd.Flags().BoolVar(&f.wgsl, "wgsl", false, "print the generated shader instead of running it")
	cmd.Flags().BoolVar(&f.time, "time", false, "time the kernel over many runs, and don't print the result")
	return cmd
}

// shieldExpression keeps "eval -x" from being read as a flag, with a blank that run takes off again.
func shieldExpression(args []string) []string {
	for i, arg := range args {
		if args[0] == "eval" && strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && arg != "-h" {
			args[i] = " " + arg
		}
	}
	return args
}

func (f *evalFlags) run(cmd *cobra.Command, args []string) error {
	ctx, expression := cmd.Context(), strings.TrimPrefix(args[0], " ")
	arrays, err := f.data.arrays()
	if err != nil {
		return err
	}
	if err := checkSaves(nil, arrays, output{&hostdata.Array{}, f.save}); err != nil {
		return err
	}
	operands, err := f.scalars(arrays)
	if err != nil {
		return err
	}
	dev, err := f.device.open()
	if err != nil {
		return err
	}
	defer closeDevice(dev)
	for _, a := range arrays {
		if operands[a.Name], err = tensorOf(dev, a); err != nil {
			return err
		}
	}
	dst, err := f.destination(dev, expression, operands)
	if err != nil {
		return err
	}
	expression = withExactParams(expression, f.data.params, operands)
	if f.wgsl {
		return printSources(cmd, dst, expression, operands)
	}

	b := dev.Batch()
	if kernels.Eval(b, dst, expression, operands); b.Err() != nil {
		return errors.Unwrap(b.Err()) // The call site is ours, and means nothing to the user.
	}
	program, err := runOnce(ctx, b)
	if err != nil {
		return err
	}
	if f.save != "" || !f.time {
		if err := f.emit(cmd, dst, expression, operands); err != nil {
			return err
		}
	}
	if f.time {
		return printTime(ctx, cmd, program, false)
	}
	return nil
}

// emit reads the result back, and prints or saves it.
func (f *evalFlags) emit(cmd *cobra.Command, dst kernels.Tensor, expression string, operands kernels.Operands) error {
	ctx := cmd.Context()
	data, err := jit.Read[byte](ctx, dst.Buffer())
	if err == nil && f.typ == "" && dst.Type() == kernels.F32 && mayBeRoundedIntegers(data) {
		if dst, err = exactResult(ctx, dst, expression, operands); err == nil && dst.Type() != kernels.F32 {
			err = jit.ReadInto(ctx, dst.Buffer(), data)
		}
	}
	if err != nil {
		return err
	}
	result := &hostdata.Array{Shape: dst.Shape()}
	if result.Type, err = hostdata.ParseType(dst.Type().String()); err != nil {
		return err
	}
	return output{result, f.save}.write(cmd, data)
}

func (f *evalFlags) scalars(arrays []*hostdata.Array) (kernels.Operands, error) {
	integers := len(arrays) > 0 && !slices.ContainsFunc(arrays, func(a *hostdata.Array) bool { return a.Type.Float() })
	unsigned := integers && !slices.ContainsFunc(arrays, func(a *hostdata.Array) bool { return a.Type.String() != kernels.U32.String() })
	operands := kernels.Operands{}
	for _, setting := range f.data.params {
		name, text, err := cutSetting("param", setting)
		if err != nil {
			return nil, err
		}
		if operands[name] != nil || findArray(arrays, name) != nil {
			return nil, usagef("%s is given twice", name)
		}
		if whole, err := strconv.ParseUint(text, 10, 32); err == nil && unsigned {
			operands[name] = uint32(whole)
		} else if whole, err := strconv.ParseInt(text, 10, 32); err == nil && integers {
			operands[name] = int32(whole)
		} else if operands[name], err = strconv.ParseFloat(text, 32); err != nil {
			return nil, usagef("--param %s: %q is not a number that f32 can hold", name, text)
		}
	}
	return operands, nil
}

func tensorOf(dev *jit.Device, a *hostdata.Array) (kernels.Tensor, error) {
	typ, err := kernels.ParseType(a.Type.String())
	if err != nil {
		return kernels.Tensor{}, fmt.Errorf("%s holds %s, and an expression takes f32, f16, bf16, i32, i16 and u32", a.Name, a.Type)
	}
	buffer, err := upload(dev, a)
	return kernels.View(buffer, 0, typ, a.Shape...), err
}

func (f *evalFlags) destination(dev *jit.Device, expression string, operands kernels.Operands) (kernels.Tensor, error) {
	typ, shape, err := kernels.Infer(expression, operands)
	if err != nil {
		return kernels.Tensor{}, err
	}
	if f.typ != "" {
		if typ, err = kernels.ParseType(f.typ); err != nil {
			return kernels.Tensor{}, usageError{err}
		}
	}
	return kernels.New(dev, typ, shape...)
}

// printSources leaves out the functions that a kernel doesn't call.
func printSources(cmd *cobra.Command, dst kernels.Tensor, expression string, operands kernels.Operands) error {
	sources, err := kernels.EvalSource(dst, expression, operands)
	if err != nil {
		return err
	}
	for i, source := range sources {
		module, err := wgsl.Parse(source)
		if err != nil {
			return err
		}
		fprintf(cmd.OutOrStdout(), "// Kernel %d of %d\n%s\n", i+1, len(sources), module.Prune().Text)
	}
	return nil
}
