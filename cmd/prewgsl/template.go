package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/engine"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// templateFlags are the flags of every command that reads a template.
type templateFlags struct {
	includeDirs []string
	defines     []string
	variant     []string
}

// register adds -I, -D and --variant.
func (f *templateFlags) register(cmd *cobra.Command) {
	f.registerMacros(cmd)
	f.registerVariant(cmd, "the variant, as in 'op=ADD type=F32'")
}

// registerMacros adds -I and -D alone.
func (f *templateFlags) registerMacros(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.includeDirs, "include", "I", nil, "look for includes in `DIR` (default .)")
	cmd.Flags().StringArrayVarP(&f.defines, "define", "D", nil, "define a macro, as `NAME[=VALUE]`")
	_ = cmd.MarkFlagDirname("include")
	cmd.ValidArgsFunction = completeTemplates
}

func (f *templateFlags) registerVariant(cmd *cobra.Command, usage string) {
	cmd.Flags().StringArrayVar(&f.variant, "variant", nil, "`SPEC` of "+usage)
	_ = cmd.RegisterFlagCompletionFunc("variant", f.completeVariant)
}

func (f *templateFlags) spec() string { return strings.Join(f.variant, " ") }

// load parses the template at path, and picks the variant that the flags name.
func (f *templateFlags) load(path string) (*prewgsl.Template, prewgsl.Variant, error) {
	t, err := prewgsl.ParseFile(path, f.includeDirs...)
	if err != nil {
		return nil, prewgsl.Variant{}, err
	}
	v, err := t.Variant(f.spec(), f.defines...)
	return t, v, err
}

// parse reads the template at path, for inspection.
func (f *templateFlags) parse(path string) (*engine.Template, error) {
	return engine.Load(nil, path, f.includeDirs)
}

func completeTemplates(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return []string{"wgsl"}, cobra.ShellCompDirectiveFilterFileExt
}

// completeVariant offers the template's own axes and values for the last word of a spec.
func (f *templateFlags) completeVariant(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var offers []string
	if len(args) > 0 {
		if t, err := f.parse(args[0]); err == nil {
			before := typed[:strings.LastIndexAny(typed, " ,")+1]
			for _, axis := range t.Axes() {
				for _, value := range axis.Values {
					offers = append(offers, before+axis.Name+"="+value)
				}
			}
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp
}

func oneFile(cmd *cobra.Command, args []string) error {
	if len(args) > 1 {
		return fmt.Errorf("expected one template file, not %d arguments (quote a variant: --variant 'op=ADD type=F32')", len(args))
	}
	return someFiles(cmd, args)
}

func someFiles(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("expected a template file")
	}
	return nil
}
