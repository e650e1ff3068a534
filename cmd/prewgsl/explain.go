package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/prewgsl/explanation"
)

func init() { commands = append(commands, newExplainCommand) }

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
			t, v, err := flags.load(args[0])
			if err != nil {
				return err
			}
			e, expandErr := t.Explain(v)
			if asJSON {
				err = printJSON(cmd.OutOrStdout(), e)
			} else {
				err = printExplanation(cmd.OutOrStdout(), e)
			}
			printDiagnostics(cmd.ErrOrStderr(), e.Warnings)
			return cmp.Or(err, expandErr)
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printExplanation(w io.Writer, e *explanation.Explanation) error {
	table := newTable(w)
	fprintf(table, "%s: %s\n", e.File, variantCell(e.Variant))
	heading := func(title string, rows int) {
		if rows > 0 {
			fprintf(table, "\n%s\n", title)
		}
	}
	heading("Macros, in the order they were set", len(e.Macros))
	for _, m := range e.Macros {
		macro, from := m.Name, m.From
		if m.Value != "" {
			macro += " = " + m.Value
		}
		if m.At.File != "" {
			from += " at " + m.At.String()
		}
		if m.Overruled {
			from += " (no effect: the variant's value wins)"
		}
		fprintf(table, "  %s\t%s\n", diag.Clip(cell(macro)), from)
	}
	heading("Branches", len(e.Branches))
	for _, b := range e.Branches {
		verdict := "skipped"
		if b.Taken {
			verdict = "taken"
		}
		if b.Times > 1 {
			verdict += fmt.Sprintf(" %d times", b.Times)
		}
		directive := strings.Repeat("  ", b.Depth) + diag.Clip(cell(b.Directive))
		fprintf(table, "  %s\t%s\t%s\t%s\n", b.At, verdict, directive, cell(strings.Join(b.Because, ", ")))
	}
	heading("Macros that the template expects from its caller", len(e.Inputs))
	for _, input := range e.Inputs {
		fprintf(table, "  %s\t%s at %s\n", input.Name, input.Use, input.At)
	}
	heading("A draft of its declarations, to review and paste into it or into "+e.File+".variants", len(e.Draft))
	for _, line := range e.Draft {
		fprintf(table, "%s\n", cell(line))
	}
	return table.Flush()
}
