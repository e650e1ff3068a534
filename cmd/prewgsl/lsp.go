package main

import (
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/lsp"
	"github.com/prewgsl/prewgsl/internal/lsp/workspace"
)

func init() { commands = append(commands, newLSPCommand) }

func newLSPCommand() *cobra.Command {
	var flags templateFlags
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Serve an editor, as a language server on stdin and stdout",
		Long: `An editor starts this command. It checks every variant as you type, and navigates, completes,
renames and formats. docs/editors.md has the set-up for VS Code, Neovim and Helix.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A check makes much garbage and keeps little, so a few more megabytes save a quarter of its time.
			debug.SetGCPercent(200)
			return lsp.Serve(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), lsp.Options{
				Settings: workspace.Settings{IncludeDirs: flags.includeDirs, Defines: flags.defines},
				Version:  buildVersion(),
				Log:      cmd.ErrOrStderr(),
			})
		},
	}
	flags.registerMacros(cmd)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.Flags().Bool("stdio", true, "use stdin and stdout, which it always does (some editors pass this)")
	return cmd
}
