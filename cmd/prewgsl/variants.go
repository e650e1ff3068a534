package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/inspect"
)

func init() { commands = append(commands, newVariantsCommand) }

func newVariantsCommand() *cobra.Command {
	var flags templateFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "variants FILE",
		Short: "List a template's variants, with their keys, macros and sizes",
		Example: `  prewgsl variants binary.wgsl
  prewgsl variants binary.wgsl --variant 'op=ADD|SUB type=F16' --json`,
		Args: oneFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			selection, err := flags.selection(args[0])
			if err != nil {
				return err
			}
			status := cmd.ErrOrStderr()
			if isTerminal(cmd.OutOrStdout()) {
				status = io.Discard // the rows themselves show the progress
			}
			count := newProgress(status, "variants", 0)
			defer count.clear()
			out := bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
			if asJSON {
				err = printRows(out, selection, count.step)
			} else {
				err = inspect.WriteTable(out, selection, count.step)
			}
			if err != nil {
				return err
			}
			return out.Flush()
		},
	}
	flags.registerFilter(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print an array of {name, key, defines, size, same_as, error}")
	return cmd
}

// printRows writes a JSON array with a variant on each line, as they come: there may be a million.
func printRows(w io.Writer, selection inspect.Selection, step func()) error {
	var line bytes.Buffer
	encoder, opener := newJSONEncoder(&line), "[\n  "
	err := inspect.List(selection, func(row *inspect.Row) error {
		step()
		line.Reset()
		line.WriteString(opener)
		opener = ",\n  "
		encodeErr := encoder.Encode(row)
		_, err := w.Write(bytes.TrimSuffix(line.Bytes(), []byte("\n")))
		return errors.Join(encodeErr, err)
	})
	if err == nil {
		_, err = io.WriteString(w, "\n]\n")
	}
	return err
}
