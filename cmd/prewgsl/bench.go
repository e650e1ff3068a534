package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/bench"
)

func init() { commands = append(commands, newBenchCommand) }

type benchFlags struct {
	caseFlags
	device     deviceFlags
	noBaseline bool
}

func newBenchCommand() *cobra.Command {
	var f benchFlags
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Time the kernels beside a simple baseline and the device's ceiling",
		Long: `bench times each case on random data, at a size that suits the device.

The baseline does the same work with one element a thread and general indexing. The ceiling is a
plain copy of 16 bytes a thread. Rates count each input read once and the output written once.
Case names give shapes with the fastest axis last.`,
		Example: `  prewgsl bench --op ADD
  prewgsl bench --op DUP --case transposed --json`,
		Args: cobra.NoArgs,
		RunE: f.run,
	}
	f.register(cmd)
	f.device.register(cmd)
	cmd.Flags().BoolVar(&f.noBaseline, "no-baseline", false, "don't time the baseline")
	return cmd
}

func (f *benchFlags) run(cmd *cobra.Command, _ []string) error {
	dev, err := f.device.open()
	if err != nil {
		return err
	}
	defer closeDevice(dev)
	session := bench.NewSession(cmd.Context(), dev)
	cases, err := session.Cases(f.upperOps()...)
	if err != nil {
		return usageError{err}
	}
	if cases = slices.DeleteFunc(cases, func(c bench.Case) bool { return f.leavesOut(c.Name) }); len(cases) == 0 {
		return f.errNoCase()
	}
	if err := session.WarmUp(cases, !f.noBaseline); err != nil {
		return err
	}

	out, progress := cmd.OutOrStdout(), newProgress(cmd.ErrOrStderr(), "cases", len(cases))
	defer progress.clear()
	const columns = "%11s %9s %8s %9s %9s  %s\n"
	results := make([]bench.Result, len(cases))
	for i, c := range cases {
		if results[i], err = session.Run(c, !f.noBaseline); err != nil {
			return err
		}
		if f.json {
			progress.step()
			continue
		}
		r := results[i]
		if i == 0 {
			fprintf(out, "%s (%s driver), ceiling %.4g GB/s\n", dev.Info().Adapter, dev.Info().Driver, r.CeilingGBPerSecond)
			fprintf(out, columns, "µs", "GB/s", "ceiling", "GFLOP/s", "baseline", "case")
		}
		fprintf(out, columns, figure("%.2f", r.Seconds*1e6), figure("%.4g", r.GBPerSecond),
			figure("%.0f%%", 100*r.GBPerSecond/r.CeilingGBPerSecond), figure("%.5g", r.GFLOPPerSecond),
			figure("%.1f×", r.BaselineSeconds/r.Seconds), fmt.Sprintf("%s(%s)", r.Op, r.Case))
	}
	if progress.clear(); f.json {
		return printJSON(out, results)
	}
	return nil
}

// figure leaves out what wasn't measured.
func figure(format string, value float64) string {
	if value == 0 {
		return "-"
	}
	return fmt.Sprintf(format, value)
}
