package main

import (
	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/gen"
	"github.com/prewgsl/prewgsl/internal/inspect"
	"github.com/prewgsl/prewgsl/internal/outfile"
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
	form   inspect.Form
	output string
}

func (f *expandFlags) register(cmd *cobra.Command) {
	f.templateFlags.register(cmd)
	registerForm(cmd, &f.form)
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "write to `FILE`, not to standard output")
}

func (f *expandFlags) run(cmd *cobra.Command, args []string) error {
	v, err := f.pick(args[0])
	if err != nil {
		return err
	}
	code, warnings, err := inspect.Code(v, f.form)
	if printDiagnostics(cmd.ErrOrStderr(), warnings); err != nil {
		return err
	}
	_, _, _ = v.Template().Inline() // This opens the includes of every branch.
	return writeResult(cmd, outfile.File{Path: f.output, Data: []byte(code), Kind: gen.ExpansionKind(f.output, code)}, v.Template().Paths())
}
