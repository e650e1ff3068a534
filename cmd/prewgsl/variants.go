package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/prewgsl"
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
			t, err := flags.parse(args[0])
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
			printAll := printVariantTable
			if asJSON {
				printAll = printVariantJSON
			}
			if err := printAll(out, t.Summaries(flags.spec(), flags.defines...), count.step); err != nil {
				return err
			}
			return out.Flush()
		},
	}
	flags.registerFilter(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print an array of {name, key, defines, size, same_as, error}")
	return cmd
}

// failureOf says in one line why a variant does not expand, or returns "".
func failureOf(s prewgsl.Summary) string {
	if d, ok := errors.AsType[*prewgsl.Diagnostic](s.Err); ok {
		return fmt.Sprintf("%s: %s", d.Position, d.Message)
	} else if s.Err != nil {
		return s.Err.Error()
	}
	return ""
}

// printVariantJSON writes an array with a variant on each line, as they come: there may be a million.
func printVariantJSON(w io.Writer, summaries iter.Seq2[prewgsl.Summary, error], step func()) error {
	type row struct {
		Name    string   `json:"name"`
		Key     string   `json:"key"`
		Defines []string `json:"defines"`
		Size    int      `json:"size"`
		SameAs  string   `json:"same_as,omitempty"`
		Error   string   `json:"error,omitempty"`
	}
	var line bytes.Buffer
	encoder, opener := newJSONEncoder(&line), "[\n  "
	names, index := map[int]string{}, 0 // of the variants that later ones may be the same as
	for s, err := range summaries {
		if err != nil {
			return err
		}
		step()
		r := row{s.Variant.Name(), s.Variant.Key().String(), s.Variant.Defines(), s.Size, names[s.SameAs], failureOf(s)}
		if s.SameAs < 0 {
			names[index] = r.Name
		}
		index++
		line.Reset()
		line.WriteString(opener)
		opener = ",\n  "
		if err := encoder.Encode(r); err != nil {
			return err
		}
		if _, err := w.Write(bytes.TrimSuffix(line.Bytes(), []byte("\n"))); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, "\n]\n")
	return err
}

func printVariantTable(w io.Writer, summaries iter.Seq2[prewgsl.Summary, error], step func()) error {
	const rowsAligned = 10_000 // A table holds its rows until it is flushed.
	table := newTable(w)
	fprintf(table, "#\tVARIANT\tKEY\tBYTES\tSAME AS\tMACROS\n")
	count, distinct := 0, 0
	for s, err := range summaries {
		if err != nil {
			return err
		}
		step()
		size, same, macros := strconv.Itoa(s.Size), "-", cell(strings.Join(s.Variant.Defines(), " "))
		switch {
		case s.Err != nil:
			size, macros = "error", macros+"  ("+cell(failureOf(s))+")"
		case s.SameAs >= 0:
			same = "#" + strconv.Itoa(s.SameAs+1)
		default:
			distinct++
		}
		count++
		fprintf(table, "%d\t%s\t%.12s\t%s\t%s\t%s\n", count, variantCell(s.Variant.Name()), s.Variant.Key(), size, same, macros)
		if count%rowsAligned == 0 {
			if err := table.Flush(); err != nil {
				return err
			}
		}
	}
	fprintf(table, "\n%s, %s\n", diag.Count(count, "variant"), diag.Count(distinct, "distinct shader"))
	return table.Flush()
}
