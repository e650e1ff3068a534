package main

import (
	"io"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/prewgsl/prewgsl/internal/hostdata"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/kernels"
	"github.com/prewgsl/prewgsl/prewgsl"
)

func init() { commands = append(commands, newTuneCommand) }

type tuneFlags struct {
	launch    launchFlags
	tolerance float64
	json      bool
}

func newTuneCommand() *cobra.Command {
	var f tuneFlags
	cmd := &cobra.Command{
		Use:   "tune [FILE]",
		Short: "Find and store the fastest parameters of a kernel on this device",
		Long: `With no file, tune tunes the built-in matrix products for this device.

With a file, it times the candidates that the template lists, as in "//#param WG 256 tune 64 128",
throws out those whose output differs from the default's, and stores the fastest for this adapter
and this amount of work. The launch is described as for "run", except that a buffer of floats
that is given no values gets random ones.

` + bufferHelp,
		Example: `  prewgsl tune
  prewgsl tune axpy.wgsl --threads 1000000 --buffer 'x=f32[1000000]' --buffer 'y=f32[1000000]' \
      --param n=1000000 --param a=0.5`,
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	f.launch.register(cmd)
	cmd.Flags().Float64Var(&f.tolerance, "tolerance", 0, "how far a float may be off, as a `SHARE` (default 1e-4, and 4e-3 for f16)")
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON")
	return cmd
}

func (f *tuneFlags) run(cmd *cobra.Command, files []string) error {
	if len(files) == 0 {
		return f.tuneBuiltIn(cmd)
	}
	if !(f.tolerance >= 0) {
		return usagef("--tolerance can't be %v", f.tolerance)
	}
	l, err := f.launch.read()
	if err != nil {
		return err
	}
	return f.launch.withDevice(cmd, files[0], l, func() error { return f.tune(cmd, l) })
}

func (f *tuneFlags) tune(cmd *cobra.Command, l *launch) error {
	if err := randomizeFloats(l.arrays, l.args); err != nil {
		return err
	}

	progress := newProgress(cmd.ErrOrStderr(), "candidates tried", 0)
	result, err := l.device.Tune(cmd.Context(), l.template, l.variant, jit.TuneJob{
		Bucket:    f.launch.bucket(),
		Launch:    func(b *jit.Batch, k *jit.Kernel, _ prewgsl.Variant) { b.Dispatch(k, l.grid, l.args) },
		Options:   l.options,
		Tolerance: f.tolerance,
		Progress:  func(jit.Trial) { progress.step() },
	})
	progress.clear()
	if err != nil {
		return err
	}
	warnIfUnsaved(cmd, result)
	if f.json {
		return printJSON(cmd.OutOrStdout(), reportTuning(l.template.Name(), result))
	}
	return printTrials(cmd.OutOrStdout(), result)
}

func (f *tuneFlags) tuneBuiltIn(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"driver", "adapter", "json"}, flag.Name) {
			err = usagef("--%s needs a template file", flag.Name)
		}
	})
	if err != nil {
		return err
	}
	dev, err := f.launch.device.open()
	if err != nil {
		return err
	}
	defer closeDevice(dev)

	fprintf(cmd.ErrOrStderr(), "Tuning the matrix products on %s. This can take minutes.\n", dev.Info().Adapter)
	lines := cmd.OutOrStdout()
	if f.json {
		lines = cmd.ErrOrStderr()
	}
	var reports []tuningReport
	err = kernels.Tune(cmd.Context(), dev, func(name string, result *jit.Tuning) {
		warnIfUnsaved(cmd, result)
		reports = append(reports, reportTuning(name, result))
		fprintf(lines, "%s: %s\n", name, result)
	})
	if err == nil && f.json {
		err = printJSON(cmd.OutOrStdout(), reports)
	}
	return err
}

// randomizeFloats fills the float buffers that have no values, since on zeros a wrong candidate
// would pass. Integers may be indices or counts, so they stay zero.
func randomizeFloats(arrays []*hostdata.Array, args jit.Args) error {
	random := rand.New(rand.NewPCG(1, 1))
	for _, a := range arrays {
		if !a.HasFractions() || a.Data != nil {
			continue
		}
		a.Data = a.RandomFloats(random)
		var err error
		if texture, ok := args[a.Name].(*jit.Texture); ok {
			err = jit.WriteTexture(texture, a.DeviceData())
		} else {
			err = jit.Write(args[a.Name].(*jit.Buffer), a.DeviceData())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func warnIfUnsaved(cmd *cobra.Command, result *jit.Tuning) {
	if result.NotSaved != nil {
		fprintf(cmd.ErrOrStderr(), "prewgsl: warning: the result was not stored: %v\n", result.NotSaved)
	}
}

type trialReport struct {
	Params  []string `json:"params"`
	Seconds float64  `json:"seconds,omitempty"`
	Error   string   `json:"error,omitempty"`
}

type tuningReport struct {
	Name    string        `json:"name"`
	Default trialReport   `json:"default"`
	Best    trialReport   `json:"best"`
	Trials  []trialReport `json:"trials"`
}

func reportTrial(trial jit.Trial) trialReport {
	if trial.Err != nil {
		reason, _, _ := strings.Cut(trial.Err.Error(), "\n")
		return trialReport{Params: trial.Params, Error: reason}
	}
	return trialReport{Params: trial.Params, Seconds: trial.Time.Seconds()}
}

func reportTuning(name string, result *jit.Tuning) tuningReport {
	report := tuningReport{Name: name, Default: reportTrial(result.Default), Best: reportTrial(result.Best)}
	for _, trial := range result.Trials {
		report.Trials = append(report.Trials, reportTrial(trial))
	}
	return report
}

func printTrials(w io.Writer, result *jit.Tuning) error {
	table := newTable(w)
	for _, trial := range result.Trials {
		fprintf(table, "%s\t", strings.Join(trial.Params, "\t"))
		if report := reportTrial(trial); report.Error != "" {
			fprintf(table, "thrown out: %s\n", report.Error)
		} else {
			fprintf(table, "%.2f µs\n", report.Seconds*1e6)
		}
	}
	fprintf(table, "best: %s\n", result)
	return table.Flush()
}
