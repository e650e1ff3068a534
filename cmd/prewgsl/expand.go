package main

import (
	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/outfile"
	"github.com/prewgsl/prewgsl/prewgsl"
)

func init() { commands = append(commands, newExpandCommand) }

func newExpandCommand() *cobra.Command {
	var flags expandFlags
	cmd := &cobra.Command{
		Use:   "expand FILE",
		Short: "Print one expansion of a template",
		Example: `  prewgsl expand binary.wgsl --variant 'op=ADD type=F32'
  prewgsl expand binary.wgsl -I include -D OP_ADD -D WG_SIZE=64 --minify -o add.wgsl`,
		Args: oneFile,
		RunE: flags.run,
	}
	flags.register(cmd)
	return cmd
}

type expandFlags struct {
	templateFlags
	form   prewgsl.Form
	output string
}

func (f *expandFlags) register(cmd *cobra.Command) {
	f.templateFlags.register(cmd)
	registerForm(cmd, &f.form)
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "write to `FILE`, not to standard output")
}

func (f *expandFlags) run(cmd *cobra.Command, args []string) error {
	t, v, err := f.load(args[0])
	if err != nil {
		return err
	}
	source, err := t.Rewrite(v, f.form)
	if err != nil {
		return err
	}
	printDiagnostics(cmd.ErrOrStderr(), source.Warnings)
	var inputs []string
	if f.output != "" {
		if inputs, err = t.Files(); err != nil {
			return err
		}
	}
	kind := expansionKind(f.output, source.Text, inputs, cmd.ErrOrStderr())
	return writeResult(cmd, outfile.File{Path: f.output, Data: []byte(source.Text), Kind: kind}, inputs)
}
