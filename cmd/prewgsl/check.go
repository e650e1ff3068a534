package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/printable"
	"github.com/prewgsl/prewgsl/internal/used"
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
	budget                   time.Duration
	used                     []string
}

func newCheckCommand() *cobra.Command {
	var flags checkFlags
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Validate every variant, without a GPU",
		Long: `Check expands, parses and type-checks every declared variant, or the one expansion of a
template that declares none. An error that many variants share is reported once.

Where there are too many variants, it checks some that take every reachable branch and every pair
of values, then more for a time budget, and says what it covered.

It warns of branches that no variant takes, macros that are tested but never defined, misspelt
declarations, and sizes above WebGPU's default limits.`,
		Example: `  prewgsl check shaders/*.wgsl --strict
  prewgsl check binary.wgsl -D OP_ADD -D WG_SIZE=64 --device
  prewgsl check shaders/*.wgsl --used warm.json`,
		Args: someFiles,
		RunE: flags.run,
	}
	flags.registerFilter(cmd)
	flags.device.register(cmd)
	cmd.Flags().BoolVar(&flags.onDevice, "device", false, "also compile each variant on a driver")
	cmd.Flags().BoolVar(&flags.strict, "strict", false, "fail on warnings too")
	cmd.Flags().BoolVar(&flags.asJSON, "json", false, "print the errors and warnings as an array")
	cmd.Flags().DurationVar(&flags.budget, "budget", 0, "spend `TIME` on more variants of a template that has too many to list (default 2s)")
	cmd.Flags().StringArrayVar(&flags.used, "used", nil, "check the variants in `FILE`, a warm list or JSON lines, in place of the declared ones")
	cmd.MarkFlagsMutuallyExclusive("used", "variant")
	return cmd
}

func (f *checkFlags) run(cmd *cobra.Command, args []string) error {
	count := newProgress(cmd.ErrOrStderr(), "variants checked", 0)
	count.log = cmd.ErrOrStderr()
	options := prewgsl.CheckOptions{Filter: f.spec(), Defines: f.defines, Budget: f.budget, Progress: func(prewgsl.Variant) { count.step() }}
	if f.budget < 0 {
		return usagef("--budget cannot be negative")
	} else if f.budget == 0 && cmd.Flags().Changed("budget") {
		options.Budget = -1
	}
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
		t, err := f.parse(path)
		if d, ok := errors.AsType[*prewgsl.Diagnostic](err); ok {
			unparsed = append(unparsed, prewgsl.Finding{Diagnostic: *d})
			continue
		} else if err != nil {
			return err
		}
		templates = append(templates, t)
	}
	if f.used != nil {
		var refused []prewgsl.Finding
		var err error
		if templates, options.Variants, refused, err = f.usedVariants(templates); err != nil {
			return err
		}
		unparsed = append(unparsed, refused...)
	}
	result, err := prewgsl.CheckAll(cmd.Context(), templates, options)
	if count.clear(); err != nil {
		return err
	}
	result.Findings = append(result.Findings, unparsed...)
	return f.print(cmd, result)
}

// usedVariants reads the lists of --used. It returns the templates that they name, and their variants.
func (f *checkFlags) usedVariants(all []*prewgsl.Template) (named []*prewgsl.Template, variants []prewgsl.Variant, findings []prewgsl.Finding, err error) {
	var entries []used.Entry
	for _, path := range f.used {
		more, err := used.Read(path)
		if err != nil {
			return nil, nil, nil, err
		}
		entries = append(entries, more...)
	}
	for _, t := range all {
		own, problems := used.Variants(entries, t, all, f.defines)
		if own != nil {
			named, variants = append(named, t), append(variants, own...)
		}
		for _, d := range problems {
			findings = append(findings, prewgsl.Finding{Diagnostic: *d})
		}
	}
	if named == nil && len(all) > 0 && !slices.ContainsFunc(findings, func(f prewgsl.Finding) bool { return f.Severity == prewgsl.SeverityError }) {
		return nil, nil, nil, fmt.Errorf("%s names none of the templates", strings.Join(f.used, " and "))
	}
	return named, variants, findings, nil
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
	summary := cmd.OutOrStdout()
	if f.asJSON {
		if err := printJSON(cmd.OutOrStdout(), result.Findings); err != nil {
			return err
		}
		summary = cmd.ErrOrStderr()
	} else {
		printFindings(cmd.ErrOrStderr(), result.Findings)
	}
	for _, coverage := range result.Coverage {
		if !coverage.Complete {
			fprintf(summary, "%s\n", printable.Text(coverage.String()))
		}
	}
	if !f.asJSON {
		fprintf(summary, "%s\n", result)
	}
	if result.Count(prewgsl.SeverityError) > 0 || f.strict && result.Count(prewgsl.SeverityWarning) > 0 {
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
