package main

import (
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/inspect"
	"github.com/prewgsl/prewgsl/internal/outfile"
	"github.com/prewgsl/prewgsl/internal/report"
)

func init() {
	commands = append(commands, newExplainCommand, newReportCommand)
}

// printResult writes something that has both a form for readers and one in JSON.
func printResult(cmd *cobra.Command, result interface{ Write(io.Writer) error }, asJSON bool) error {
	if asJSON {
		return printJSON(cmd.OutOrStdout(), result)
	}
	return result.Write(cmd.OutOrStdout())
}

func newExplainCommand() *cobra.Command {
	var flags templateFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explain FILE",
		Short: "Show why a variant takes each branch, and where each macro got its value",
		Long: `Explain follows the expansion of one variant.

For a template with no declarations, it also lists the macros that the template expects from
its caller, and drafts its declarations.`,
		Example: `  prewgsl explain binary.wgsl --variant 'op=ADD type=F32'
  prewgsl explain undeclared.wgsl -D WG_SIZE=64`,
		Args: oneFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			v, err := flags.pick(args[0])
			if err != nil {
				return err
			}
			explanation, warnings, expandErr := inspect.Explain(v)
			if err := printResult(cmd, explanation, asJSON); err != nil {
				return err
			}
			printDiagnostics(cmd.ErrOrStderr(), warnings)
			return expandErr
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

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
			selection, err := flags.selection(args[0])
			if err != nil {
				return err
			}
			inputs, err := selection.Template.Files()
			if err != nil {
				return err
			}
			count := newProgress(cmd.ErrOrStderr(), "variants", 0)
			page, err := report.Page(cmd.Context(), selection, strings.Join(slices.Concat(flags.variant, flags.defines), " "), count.step)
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
