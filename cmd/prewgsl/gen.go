package main

import (
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/gen"
	"github.com/prewgsl/prewgsl/prewgsl"
)

func init() { commands = append(commands, newGenCommand) }

type genFlags struct {
	templateFlags
	options      gen.Options
	check, watch bool
}

func newGenCommand() *cobra.Command {
	var f genFlags
	cmd := &cobra.Command{
		Use:   "gen FILE... --lang go|cpp|rust|js|ts|wgsl -o OUT",
		Short: "Compile templates into Go, C++, Rust, JavaScript or TypeScript, or write .wgsl files",
		Long: `Gen is for go generate, Make, CMake and Cargo. Its output is deterministic, replaced in one step,
and left untouched when it has not changed.`,
		Example: `  prewgsl gen binary.wgsl --lang go -o shaders.go
  prewgsl gen shaders/*.wgsl --lang cpp -o shaders.hpp --depfile shaders.d
  prewgsl gen shaders/*.wgsl --lang wgsl --minify -o dist/shaders --watch`,
		Args: someFiles,
		RunE: f.run,
	}
	f.registerFilter(cmd)
	registerForm(cmd, &f.options.Form)
	flags := cmd.Flags()
	flags.StringVar(&f.options.Lang, "lang", "", "write `LANG`: go, cpp, rust, js, ts or wgsl")
	flags.StringVarP(&f.options.Output, "output", "o", "", "write to `OUT`: a file, or for wgsl a folder")
	flags.StringVar(&f.options.Package, "package", "", "`NAME` of the Go package (default: the one in OUT's folder) or the C++ namespace")
	flags.BoolVar(&f.options.Unexpanded, "unexpanded", false, "embed the templates themselves, with their includes inlined")
	flags.BoolVar(&f.options.AllowInvalid, "allow-invalid", false, "write variants that are not valid WGSL too, with a warning")
	flags.StringVar(&f.options.Depfile, "depfile", "", "write the inputs to `FILE`, as a Make rule")
	flags.BoolVar(&f.check, "check", false, "write nothing, and fail if the output is out of date")
	flags.BoolVar(&f.watch, "watch", false, "keep running, and generate again when an input changes")
	_ = cmd.MarkFlagRequired("lang")
	_ = cmd.MarkFlagRequired("output")
	_ = cmd.RegisterFlagCompletionFunc("lang", cobra.FixedCompletions(gen.Languages, cobra.ShellCompDirectiveNoFileComp))
	cmd.MarkFlagsMutuallyExclusive("check", "watch")
	return cmd
}

func (f *genFlags) run(cmd *cobra.Command, args []string) error {
	o, stderr := f.options, cmd.ErrOrStderr()
	o.Files, o.IncludeDirs, o.Defines, o.Filter = args, f.includeDirs, f.defines, f.spec()
	switch {
	case !slices.Contains(gen.Languages, o.Lang):
		return usagef("--lang is go, cpp, rust, js, ts or wgsl, not %q", o.Lang)
	case o.Output == "" || o.Output == "-":
		return usagef("-o needs the name of a file or a folder")
	case slices.Contains(args, "-"):
		return usagef("gen names its output after its files, so it cannot read standard input")
	case o.Unexpanded && (o.Form != prewgsl.Form{} || o.Filter != "" || o.Defines != nil):
		return usagef("--unexpanded embeds whole templates, so it cannot go with -D, --variant, --prune, --minify or --lower")
	}
	if f.watch {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return gen.Watch(ctx, o, func(plan *gen.Plan, wrote bool, err error) {
			switch printDiagnostics(stderr, plan.Warnings); {
			case err != nil:
				printError(stderr, err)
			case wrote:
				fprintf(stderr, "wrote %s\n", o.Output)
			default:
				fprintf(stderr, "%s is up to date\n", o.Output)
			}
		})
	}
	count := newProgress(stderr, "variants", 0)
	o.Step = count.step
	plan, err := gen.Prepare(o)
	count.clear()
	if printDiagnostics(stderr, plan.Warnings); err != nil {
		return err
	}
	if !f.check {
		if _, err = plan.Write(); err != nil || o.Lang != "rust" || isStandardOutput(o.Output) {
			return err
		}
		return plan.TellCargo(cmd.OutOrStdout())
	}
	if outdated := plan.Outdated(); outdated != nil {
		if len(outdated) > 5 {
			outdated = append(outdated[:5], fmt.Sprintf("and %d more", len(outdated)-5))
		}
		return fmt.Errorf("out of date: %s (run the same command without --check)", strings.Join(outdated, ", "))
	}
	return nil
}

// isStandardOutput reports whether the path is a name such as /dev/stdout.
func isStandardOutput(path string) bool {
	named, err := os.Stat(path)
	stdout, stdoutErr := os.Stdout.Stat()
	return err == nil && stdoutErr == nil && os.SameFile(named, stdout)
}
