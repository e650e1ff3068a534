package main

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/inspect"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
)

func init() { commands = append(commands, newCheckCommand) }

type checkFlags struct {
	templateFlags
	device                   deviceFlags
	onDevice, strict, asJSON bool
}

func newCheckCommand() *cobra.Command {
	var flags checkFlags
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Validate every variant, without a GPU",
		Long: `Check expands, parses and type-checks every declared variant, or the one expansion of a
template that declares none. A fault that many variants share is reported once.

It warns of branches that no variant takes, macros that are tested but never defined, misspelt
declarations, and sizes above WebGPU's default limits.`,
		Example: `  prewgsl check shaders/*.wgsl --strict
  prewgsl check binary.wgsl -D OP_ADD -D WG_SIZE=64 --device`,
		Args: someFiles,
		RunE: flags.run,
	}
	flags.registerFilter(cmd)
	flags.device.register(cmd)
	cmd.Flags().BoolVar(&flags.onDevice, "device", false, "also compile each variant on a driver")
	cmd.Flags().BoolVar(&flags.strict, "strict", false, "fail on warnings too")
	cmd.Flags().BoolVar(&flags.asJSON, "json", false, "print the errors and warnings as an array")
	return cmd
}

func (f *checkFlags) run(cmd *cobra.Command, args []string) error {
	count := newProgress(cmd.ErrOrStderr(), "variants checked", 0)
	checker := inspect.Checker{Each: func(template.Variant, *inspect.Outcome) { count.step() }}
	if f.onDevice || cmd.Flags().Changed("driver") || cmd.Flags().Changed("adapter") {
		dev, err := f.device.open()
		if err != nil {
			return err
		}
		defer closeDevice(dev)
		checker.Compile = func(v template.Variant, p inspect.Pipeline) error { return f.compile(cmd.Context(), dev, v, p) }
	}
	for _, path := range args {
		if selection, err := f.selection(path); err != nil {
			checker.Add(err)
		} else {
			checker.Check(selection)
		}
	}
	count.clear()
	return f.print(cmd, &checker)
}

func (f *checkFlags) compile(ctx context.Context, dev *jit.Device, v template.Variant, p inspect.Pipeline) error {
	t := (*prewgsl.Template)(v.Template())
	same, err := t.Variant(v.Name(), f.defines...)
	if err != nil {
		return err
	}
	options := []jit.Option{jit.Entry(p.Entry)}
	for _, name := range p.Overrides {
		options = append(options, jit.Override(name, 1)) // a pipeline needs some value
	}
	_, err = dev.Compile(ctx, t, same, options...)
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok && errors.Is(err, jit.ErrOverLimit) {
		warning := *d // another adapter may run it
		warning.Severity = diag.Warning
		return &warning
	}
	return err
}

func (f *checkFlags) print(cmd *cobra.Command, checker *inspect.Checker) error {
	findings := checker.Findings()
	tally := map[diag.Severity]int{}
	for i := range findings {
		tally[findings[i].Severity]++
	}
	if f.asJSON {
		if err := printJSON(cmd.OutOrStdout(), findings); err != nil {
			return err
		}
	} else {
		printFindings(cmd.ErrOrStderr(), findings)
		fprintf(cmd.OutOrStdout(), "checked %s: %s, %s\n",
			diag.Count(checker.Variants, "variant"), diag.Count(tally[diag.Error], "error"), diag.Count(tally[diag.Warning], "warning"))
	}
	if tally[diag.Error] > 0 || f.strict && tally[diag.Warning] > 0 {
		return errReported
	}
	return nil
}

func printFindings(w io.Writer, findings []inspect.Finding) {
	colour, out := wantsColour(w), bufio.NewWriter(w)
	for i := range findings {
		fprintf(out, "%s\n", findings[i].Format(colour))
	}
	_ = out.Flush() // there is nowhere to report a failure
}
