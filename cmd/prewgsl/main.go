// Command prewgsl expands, inspects, generates and runs the variants of WGSL templates.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

// commands holds a constructor for each subcommand. Each adds itself from its own file.
var commands []func() *cobra.Command

func main() {
	root := newRootCommand()
	root.SetArgs(shieldExpression(os.Args[1:]))
	os.Exit(execute(context.Background(), root))
}

// execute runs the command line and returns the exit status.
func execute(ctx context.Context, root *cobra.Command) int {
	// Whatever cobra refuses before a command starts is wrong usage.
	started := false
	var watch func(*cobra.Command)
	watch = func(cmd *cobra.Command) {
		if run := cmd.RunE; run != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				started = true
				return run(cmd, args)
			}
		}
		for _, sub := range cmd.Commands() {
			watch(sub)
		}
	}
	watch(root)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	printError(root.ErrOrStderr(), err)
	if _, isUsage := errors.AsType[usageError](err); isUsage || !started {
		fprintf(root.ErrOrStderr(), "Run '%s --help' for usage.\n", cmd.CommandPath())
		return 2
	}
	return 1
}

func newRootCommand() *cobra.Command {
	var expand expandFlags
	root := &cobra.Command{
		Use:   "prewgsl [FILE]",
		Short: "Expand, inspect, generate and run the variants of WGSL templates",
		Long: `prewgsl turns one WGSL template into many shaders.

With a file and no command, it does what "prewgsl expand" does.
The exit status is 0 for success, 1 for a failure and 2 for wrong usage.`,
		Example: `  prewgsl binary.wgsl -D OP_ADD -D WG_SIZE=64
  prewgsl variants binary.wgsl
  prewgsl check shaders/*.wgsl`,
		Version:                    buildVersion(),
		Args:                       fileOrUnknownCommand,
		ValidArgsFunction:          completeTemplates,
		RunE:                       expand.run,
		SilenceErrors:              true,
		SilenceUsage:               true,
		SuggestionsMinimumDistance: 2,
	}
	expand.register(root)
	for _, newCommand := range commands {
		root.AddCommand(newCommand())
	}
	return root
}

// fileOrUnknownCommand tells a template's name from a misspelt command.
func fileOrUnknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("expected a command or a template file")
	}
	if _, err := os.Stat(args[0]); err == nil || args[0] == "-" || strings.ContainsAny(args[0], `./\`) {
		return oneFile(cmd, args)
	}
	hint := ""
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		hint = fmt.Sprintf(" (did you mean %s?)", near[0])
	}
	return fmt.Errorf("%q is neither a command nor a file%s", args[0], hint)
}
