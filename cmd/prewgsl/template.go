package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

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
	f.registerVariant(cmd, "the variant that `SPEC` names, as in 'op=ADD type=F32'")
}

// registerMacros adds -I and -D alone.
func (f *templateFlags) registerMacros(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.includeDirs, "include", "I", nil, "look for includes in `DIR` (default .), or with NAME=DIR, for the WESL package NAME")
	cmd.Flags().StringArrayVarP(&f.defines, "define", "D", nil, "define a macro, or a feature or constant of WESL, as `NAME[=VALUE]`")
	_ = cmd.MarkFlagDirname("include")
	cmd.ValidArgsFunction = completeTemplates
}

func (f *templateFlags) registerVariant(cmd *cobra.Command, usage string) {
	cmd.Flags().StringArrayVar(&f.variant, "variant", nil, usage)
	_ = cmd.RegisterFlagCompletionFunc("variant", f.completeVariant)
}

func (f *templateFlags) spec() string { return strings.Join(f.variant, " ") }

// parse reads the template at path, or from standard input if that is -.
func (f *templateFlags) parse(path string) (*prewgsl.Template, error) {
	if path != "-" {
		return prewgsl.ParseFile(path, f.includeDirs...)
	}
	name, text, err := readSource(path)
	if err != nil {
		return nil, err
	}
	// A file's includes are first looked for beside it, and standard input counts as being here.
	return prewgsl.Parse(name, text, append([]string{"."}, f.includeDirs...)...)
}

// load parses the template at path, and picks the variant that the flags name.
func (f *templateFlags) load(path string) (*prewgsl.Template, prewgsl.Variant, error) {
	t, err := f.parse(path)
	if err != nil {
		return nil, prewgsl.Variant{}, err
	}
	v, err := t.Variant(f.spec(), f.defines...)
	return t, v, err
}

// registerFilter is register for a command that works on many variants.
func (f *templateFlags) registerFilter(cmd *cobra.Command) {
	f.registerMacros(cmd)
	f.registerVariant(cmd, "only the variants that match `SPEC`, as in 'op=ADD|SUB type=F32'")
}

func registerForm(cmd *cobra.Command, form *prewgsl.Form) {
	cmd.Flags().BoolVar(&form.Prune, "prune", false, "drop what no entry point reaches")
	cmd.Flags().BoolVar(&form.Minify, "minify", false, "prune, and strip comments and spaces")
	cmd.Flags().BoolVar(&form.Lower, "lower", false, "rewrite the shader in plain WGSL that needs no optional language feature")
}

func completeTemplates(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return []string{"wgsl", "wesl"}, cobra.ShellCompDirectiveFilterFileExt
}

// completeVariant offers the template's own axes and values for the last word of a spec.
func (f *templateFlags) completeVariant(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	var offers []string
	if len(args) > 0 {
		if t, err := prewgsl.ParseFile(args[0], f.includeDirs...); err == nil {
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
