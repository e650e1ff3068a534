package main

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/prewgsl/reflection"
)

func init() { commands = append(commands, newReflectCommand) }

func newReflectCommand() *cobra.Command {
	var flags templateFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "reflect FILE",
		Short:   "Show a variant's entry points, inputs and outputs, bindings and struct layouts",
		Example: `  prewgsl reflect binary.wgsl --variant 'op=ADD type=F32' --json`,
		Args:    oneFile,
		RunE: func(cmd *cobra.Command, args []string) error {
			t, v, err := flags.load(args[0])
			if err != nil {
				return err
			}
			source, err := t.Expand(v)
			if err != nil {
				return err
			}
			printDiagnostics(cmd.ErrOrStderr(), source.Warnings)
			shader, err := t.Reflect(v)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(cmd.OutOrStdout(), shader)
			}
			return printShader(cmd.OutOrStdout(), shader)
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// printShader prints a table for each kind of thing that the shader has.
func printShader(w io.Writer, shader *reflection.Shader) error {
	table := newTable(w)
	printEntryPoints(table, shader.EntryPoints)
	for _, e := range shader.EntryPoints {
		printPorts(table, e)
	}
	printBindings(table, shader.Bindings)
	printHandles(table, shader.Bindings)
	for _, s := range shader.Structs {
		fprintf(table, "\nstruct %s: %d bytes, aligned to %d\nOFFSET\tSIZE\tFIELD\tTYPE\n", s.Name, s.Size, s.Align)
		for _, f := range s.Fields {
			fprintf(table, "%d\t%d\t%s\t%s\n", f.Offset, f.Type.Size, f.Name, f.Type)
		}
	}
	if len(shader.Overrides) > 0 {
		fprintf(table, "\nOVERRIDE\tID\tTYPE\tHAS A DEFAULT\n")
	}
	for _, o := range shader.Overrides {
		id := "-"
		if o.ID != nil {
			id = strconv.Itoa(*o.ID)
		}
		fprintf(table, "%s\t%s\t%s\t%t\n", o.Name, id, o.Type, o.HasDefault)
	}
	if len(shader.Enables) > 0 {
		fprintf(table, "\nenables: %s\n", strings.Join(shader.Enables, ", "))
	}
	return table.Flush()
}

func printEntryPoints(table io.Writer, entries []*reflection.EntryPoint) {
	fprintf(table, "ENTRY POINT\tSTAGE\tWORKGROUP SIZE\tWORKGROUP MEMORY\tUSES\n")
	for _, e := range entries {
		var size, uses []string
		if e.Stage == reflection.Compute {
			for _, n := range e.WorkgroupSize {
				size = append(size, positiveOr(n, "override"))
			}
		}
		for _, b := range e.Bindings {
			uses = append(uses, b.Name)
		}
		fprintf(table, "%s\t%s\t%s\t%d\t%s\n", e.Name, e.Stage, strings.Join(size, " x "), e.WorkgroupMemory, strings.Join(uses, " "))
	}
}

func printBindings(table io.Writer, bindings []*reflection.Binding) {
	if len(bindings) > 0 {
		fprintf(table, "\nGROUP\tBINDING\tNAME\tSPACE\tACCESS\tMIN SIZE\tTYPE\n")
	}
	for _, b := range bindings {
		fprintf(table, "%d\t%d\t%s\t%s\t%s\t%s\t%s\n", b.Group, b.Binding, b.Name, b.Space, cmp.Or(b.Access, "-"), positiveOr(b.MinSize, "-"), b.Type)
	}
}

// printPorts leaves out a compute entry point, whose inputs are all built in and need nothing of the host.
func printPorts(table io.Writer, e *reflection.EntryPoint) {
	if e.Stage == reflection.Compute || len(e.Inputs)+len(e.Outputs) == 0 {
		return
	}
	fprintf(table, "\n%s %s\nDIRECTION\tNAME\tTYPE\tATTRIBUTES\n", e.Stage, e.Name)
	for _, p := range e.Inputs {
		fprintf(table, "in\t%s\t%s\t%s\n", p.Name, p.Type, portAttributes(p))
	}
	for _, p := range e.Outputs {
		fprintf(table, "out\t%s\t%s\t%s\n", cmp.Or(p.Name, "-"), p.Type, portAttributes(p))
	}
}

func portAttributes(p reflection.Port) string {
	var attributes []string
	if p.Builtin != "" {
		attributes = append(attributes, "@builtin("+p.Builtin+")")
	}
	if p.Location != nil {
		attributes = append(attributes, fmt.Sprintf("@location(%d)", *p.Location))
	}
	if p.BlendSource != nil {
		attributes = append(attributes, fmt.Sprintf("@blend_src(%d)", *p.BlendSource))
	}
	if p.Interpolation != "" {
		attributes = append(attributes, "@interpolate("+p.Interpolation+", "+p.Sampling+")")
	}
	if p.Invariant {
		attributes = append(attributes, "@invariant")
	}
	return strings.Join(attributes, " ")
}

// printHandles describes the textures and samplers.
func printHandles(table io.Writer, bindings []*reflection.Binding) {
	heading := "\nNAME\tKIND\tDIMENSION\tSAMPLE TYPE\tFORMAT\n"
	for _, b := range bindings {
		switch t := b.Texture; {
		case t != nil:
			fprintf(table, "%s%s\t%s\t%s\t%s\t%s\n", heading, b.Name, textureKind(t), t.Dimension, t.SampleType, cmp.Or(t.Format, "-"))
		case b.Sampler == nil:
			continue
		case b.Sampler.Comparison:
			fprintf(table, "%s%s\tcomparison sampler\t-\t-\t-\n", heading, b.Name)
		default:
			fprintf(table, "%s%s\tsampler\t-\t-\t-\n", heading, b.Name)
		}
		heading = ""
	}
}

func textureKind(t *reflection.TextureLayout) string {
	switch {
	case t.Format != "":
		return "storage texture"
	case t.Multisampled:
		return "multisampled texture"
	case t.External:
		return "external texture"
	}
	return "texture"
}

func positiveOr(n int, otherwise string) string {
	if n <= 0 {
		return otherwise
	}
	return strconv.Itoa(n)
}
