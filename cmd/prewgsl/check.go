package main

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
	"github.com/prewgsl/prewgsl/prewgsl/reflection"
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
template that declares none. An error that many variants share is reported once.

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
	options := prewgsl.CheckOptions{Filter: f.spec(), Defines: f.defines, Progress: func(prewgsl.Variant) { count.step() }}
	if f.onDevice || cmd.Flags().Changed("driver") || cmd.Flags().Changed("adapter") {
		dev, err := f.device.open()
		if err != nil {
			return err
		}
		defer closeDevice(dev)
		options.Rule = func(ctx context.Context, v prewgsl.ValidVariant) (errs []error) {
			for _, entry := range v.Shader.EntryPoints {
				errs = append(errs, compileEntry(ctx, dev, v, entry))
			}
			return errs
		}
	}
	var templates []*prewgsl.Template
	var unparsed []prewgsl.Finding
	for _, path := range args {
		t, err := prewgsl.ParseFile(path, f.includeDirs...)
		if d, ok := errors.AsType[*prewgsl.Diagnostic](err); ok {
			unparsed = append(unparsed, prewgsl.Finding{Diagnostic: *d})
			continue
		} else if err != nil {
			return err
		}
		templates = append(templates, t)
	}
	result, err := prewgsl.CheckAll(cmd.Context(), templates, options)
	if count.clear(); err != nil {
		return err
	}
	result.Findings = append(result.Findings, unparsed...)
	return f.print(cmd, result)
}

// compileEntry asks the driver to build one entry point.
func compileEntry(ctx context.Context, dev *jit.Device, v prewgsl.ValidVariant, entry *reflection.EntryPoint) error {
	if entry.Stage != reflection.Compute {
		warning := v.Source.Diagnose(entry.Offset, entry.Name+" was not compiled: the drivers build only compute pipelines")
		warning.Severity, warning.Kind = prewgsl.SeverityWarning, diagnostic.NotCompiled
		return warning
	}
	options := []jit.Option{jit.Entry(entry.Name)}
	for _, override := range v.Shader.Overrides {
		if !override.HasDefault {
			options = append(options, jit.Override(override.Name, 1)) // A pipeline needs some value.
		}
	}
	_, err := dev.Compile(ctx, v.Template, v.Variant, options...)
	if d, ok := errors.AsType[*prewgsl.Diagnostic](err); ok && errors.Is(err, jit.ErrOverLimit) {
		warning := *d // Another adapter may run it.
		warning.Severity, warning.Kind = prewgsl.SeverityWarning, diagnostic.OverLimit
		return &warning
	}
	return err
}

func (f *checkFlags) print(cmd *cobra.Command, result *prewgsl.CheckResult) error {
	errorCount, warningCount := result.Count(prewgsl.SeverityError), result.Count(prewgsl.SeverityWarning)
	if f.asJSON {
		if err := printJSON(cmd.OutOrStdout(), result.Findings); err != nil {
			return err
		}
	} else {
		printFindings(cmd.ErrOrStderr(), result.Findings)
		fprintf(cmd.OutOrStdout(), "checked %s: %s, %s\n",
			diag.Count(result.Variants, "variant"), diag.Count(errorCount, "error"), diag.Count(warningCount, "warning"))
	}
	if errorCount > 0 || f.strict && warningCount > 0 {
		return errReported
	}
	return nil
}

func printFindings(w io.Writer, findings []prewgsl.Finding) {
	colour, out := wantsColour(w), bufio.NewWriter(w)
	for i := range findings {
		fprintf(out, "%s\n", findings[i].Format(colour))
	}
	_ = out.Flush() // There is nowhere to report a failure.
}
