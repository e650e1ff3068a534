package main

import (
	"io"
	"strings"

	"github.com/natefinch/atomic"
	"github.com/spf13/cobra"
)

func init() { commands = append(commands, newExpandCommand) }

func newExpandCommand() *cobra.Command {
	var flags expandFlags
	cmd := &cobra.Command{
		Use:   "expand FILE",
		Short: "Print one expansion of a template",
		Example: `  prewgsl expand binary.wgsl --variant 'op=ADD type=F32'
  prewgsl expand binary.wgsl -I include -D OP_ADD -D WG_SIZE=64 -o add.wgsl`,
		Args: oneFile,
		RunE: flags.run,
	}
	flags.register(cmd)
	return cmd
}

type expandFlags struct {
	templateFlags
	output string
}

func (f *expandFlags) register(cmd *cobra.Command) {
	f.templateFlags.register(cmd)
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "write to `FILE`, not to standard output")
}

func (f *expandFlags) run(cmd *cobra.Command, args []string) error {
	t, v, err := f.load(args[0])
	if err != nil {
		return err
	}
	src, err := t.Expand(v)
	if err != nil {
		return err
	}
	printDiagnostics(cmd.ErrOrStderr(), src.Warnings)
	if f.output != "" {
		return atomic.WriteFile(f.output, strings.NewReader(src.Text))
	}
	_, err = io.WriteString(cmd.OutOrStdout(), src.Text)
	return err
}
