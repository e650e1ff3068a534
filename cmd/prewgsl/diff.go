package main

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/prewgsl"
)

func init() { commands = append(commands, newDiffCommand) }

func newDiffCommand() *cobra.Command {
	var flags templateFlags
	var form prewgsl.Form
	var context uint16
	cmd := &cobra.Command{
		Use:   "diff FILE SPEC SPEC",
		Short: "Show how the code of two variants differs",
		Long: `Diff prints a unified diff, or nothing if the code is the same.

The second variant keeps the axes and params that its SPEC leaves out. For a template with no
axes, each SPEC is a list of macros.`,
		Example: `  prewgsl diff binary.wgsl 'op=ADD type=F32' alias=INPLACE
  prewgsl diff undeclared.wgsl OP_ADD 'OP_SUB INPLACE' -D WG_SIZE=64`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || len(args)+len(flags.variant) != 3 {
				return errors.New("expected a template file and two variants, each in quotes if it has spaces")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			t, err := flags.parse(args[0])
			if err != nil {
				return err
			}
			specs := slices.Concat(flags.variant, args[1:])
			a, b, err := variantPair(t, specs[0], specs[1], flags.defines)
			if err != nil {
				return err
			}
			diff, err := unifiedDiff(t, a, b, form, int(context))
			if err != nil {
				return err
			}
			if diff == "" {
				fprintf(cmd.ErrOrStderr(), "the two variants have the same code\n")
			}
			return printDiff(cmd.OutOrStdout(), diff)
		},
	}
	flags.registerMacros(cmd)
	flags.registerVariant(cmd, "a `SPEC`, in place of an argument")
	registerForm(cmd, &form)
	cmd.Flags().Uint16VarP(&context, "unified", "U", 3, "show `N` lines around each change")
	return cmd
}

// variantPair returns the two variants to compare. The second keeps the axes and params that its
// spec leaves out. For a template with no axes, each spec is a list of macros.
func variantPair(t *prewgsl.Template, first, second string, defines []string) (a, b prewgsl.Variant, err error) {
	if len(t.Axes()) == 0 {
		if a, err = t.Variant("", slices.Concat(defines, strings.Fields(first))...); err == nil {
			b, err = t.Variant("", slices.Concat(defines, strings.Fields(second))...)
		}
		return a, b, err
	}
	if a, err = t.Variant(first, defines...); err == nil {
		b, err = a.Switch(second)
	}
	return a, b, err
}

// unifiedDiff returns "" if the two variants have the same code.
func unifiedDiff(t *prewgsl.Template, a, b prewgsl.Variant, form prewgsl.Form, context int) (string, error) {
	before, err := t.Rewrite(a, form)
	if err != nil {
		return "", err
	}
	after, err := t.Rewrite(b, form)
	if err != nil {
		return "", err
	}
	label := func(v prewgsl.Variant) string { return t.Name() + " " + cmp.Or(v.String(), "(default)") }
	return udiff.ToUnified(label(a), label(b), before.Text, udiff.Lines(before.Text, after.Text), context)
}

func printDiff(w io.Writer, diff string) error {
	if wantsColour(w) {
		var painted strings.Builder
		styles := map[byte]string{'-': "31", '+': "32", '@': "36"}
		for line := range strings.Lines(diff) {
			painted.WriteString("\x1b[" + styles[line[0]] + "m" + strings.TrimSuffix(line, "\n") + "\x1b[0m\n")
		}
		diff = painted.String()
	}
	_, err := io.WriteString(w, diff)
	return err
}
