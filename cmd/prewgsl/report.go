package main

import (
	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/outfile"
	"github.com/prewgsl/prewgsl/internal/report"
)

func init() { commands = append(commands, newReportCommand) }

func newReportCommand() *cobra.Command {
	var flags templateFlags
	var output string
	cmd := &cobra.Command{
		Use:   "report FILE",
		Short: "Write an offline HTML page for browsing a template's variants",
		Long: `Report writes one HTML file with the variant matrix, the template with its live lines lit
beside each expansion, what check finds, and branch coverage.`,
		Example: `  prewgsl report binary.wgsl -o binary.html`,
		Args:    oneFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			if output == "" && isTerminal(cmd.OutOrStdout()) {
				return usagef("name the page with -o FILE, or redirect the output")
			}
			t, err := flags.parse(args[0])
			if err != nil {
				return err
			}
			inputs, err := t.Files()
			if err != nil {
				return err
			}
			count := newProgress(cmd.ErrOrStderr(), "variants", 0)
			page, err := report.Page(cmd.Context(), t, flags.spec(), flags.defines, count.step)
			if count.clear(); err != nil {
				return err
			}
			return writeResult(cmd, outfile.File{Path: output, Data: []byte(page), Kind: report.Kind}, inputs)
		},
	}
	flags.registerFilter(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`, not to standard output")
	return cmd
}
