package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/selftest"
)

func init() { commands = append(commands, newSelftestCommand) }

// caseFlags choose among the cases of selftest and bench.
type caseFlags struct {
	ops   []string
	parts []string
	json  bool
}

func (f *caseFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.ops, "op", nil, "only these operations, such as ADD,DUP")
	cmd.Flags().StringArrayVar(&f.parts, "case", nil, "only cases whose name contains this (repeat it to add more)")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the results as JSON")
}

func (f *caseFlags) upperOps() []string {
	return strings.Fields(strings.ToUpper(strings.Join(f.ops, " ")))
}

func (f *caseFlags) leavesOut(name string) bool {
	return len(f.parts) > 0 && !slices.ContainsFunc(f.parts, func(part string) bool { return strings.Contains(name, part) })
}

func (f *caseFlags) errNoCase() error { return usagef("no case's name contains %q", f.parts) }

type selftestFlags struct {
	caseFlags
	device       deviceFlags
	quick, table bool
	sample       int
}

func newSelftestCommand() *cobra.Command {
	var f selftestFlags
	cmd := &cobra.Command{
		Use:   "selftest",
		Short: "Check the kernels on this device against the CPU",
		Long: `selftest runs each kernel on poisoned outputs between guard bytes, and compares every byte
with a CPU reference. Case names give shapes in ggml's order, fastest axis first.`,
		Example: `  prewgsl selftest
  prewgsl selftest --op DUP --case i16
  prewgsl selftest --table`,
		Args: cobra.NoArgs,
		RunE: f.run,
	}
	f.register(cmd)
	f.device.register(cmd)
	f.device.registerChecked(cmd)
	cmd.Flags().BoolVar(&f.quick, "quick", false, "leave out the large cases")
	cmd.Flags().IntVar(&f.sample, "sample", 0, "only `N` cases of each operation, evenly spread")
	cmd.Flags().BoolVar(&f.table, "table", false, "print the support table, as Markdown")
	cmd.MarkFlagsMutuallyExclusive("json", "table")
	return cmd
}

func (f *selftestFlags) run(cmd *cobra.Command, _ []string) error {
	cases, err := selftest.Cases(f.upperOps()...)
	if err != nil {
		return usageError{err}
	}
	cases = slices.DeleteFunc(cases, func(c selftest.Case) bool { return f.leavesOut(c.Name) || f.quick && c.Large })
	if len(cases) == 0 {
		return f.errNoCase()
	}
	if f.sample > 0 {
		cases = selftest.Sample(cases, f.sample)
	}
	dev, err := f.device.open()
	if err != nil {
		return err
	}
	defer closeDevice(dev)

	out, progress := cmd.OutOrStdout(), newProgress(cmd.ErrOrStderr(), "cases", len(cases))
	results, counts := make([]selftest.Result, len(cases)), map[selftest.Status]int{}
	for i, c := range cases {
		results[i] = c.Run(cmd.Context(), dev, f.device.options)
		counts[results[i].Status]++
		if f.json || f.table {
			progress.step()
		} else {
			fprintf(out, "%s\n", results[i])
		}
	}
	progress.clear()
	switch {
	case f.json:
		err = printJSON(out, results)
	case f.table:
		_, err = io.WriteString(out, selftest.SupportTable(results))
	}
	fprintf(cmd.ErrOrStderr(), "%d ok, %d failed, %d unsupported on %s (%s driver)\n",
		counts[selftest.OK], counts[selftest.Fail], counts[selftest.Unsupported], dev.Info().Adapter, dev.Info().Driver)
	if err == nil && counts[selftest.Fail] > 0 {
		err = fmt.Errorf("%d of %d cases failed", counts[selftest.Fail], len(cases))
	}
	return err
}
