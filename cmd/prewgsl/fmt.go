package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/prewgsl/prewgsl/internal/outfile"
	"github.com/prewgsl/prewgsl/internal/printable"
	"github.com/prewgsl/prewgsl/prewgsl"
)

func init() { commands = append(commands, newFormatCommand) }

type formatFlags struct{ write, check bool }

func newFormatCommand() *cobra.Command {
	var flags formatFlags
	cmd := &cobra.Command{
		Use:   "fmt [-w | --check] FILE...",
		Short: "Format templates",
		Long: `fmt prints templates in the one style. It changes only blank space.

A FILE of - is standard input. A folder stands for the .wgsl and .wesl files below it.`,
		Example: `  prewgsl fmt -w shaders
  prewgsl fmt --check shaders/*.wgsl`,
		Args:              someFiles,
		ValidArgsFunction: completeTemplates,
		RunE:              flags.run,
	}
	cmd.Flags().BoolVarP(&flags.write, "write", "w", false, "write each file back")
	cmd.Flags().BoolVar(&flags.check, "check", false, "list the files that would change, and fail if there are any")
	return cmd
}

// run goes on past a bad file, so that one run reports them all.
func (f *formatFlags) run(cmd *cobra.Command, args []string) (outcome error) {
	if f.write && f.check {
		return usagef("-w and --check can't be used together")
	}
	if f.write && slices.Contains(args, "-") {
		return usagef("-w can't write to standard input")
	}
	report := func(err error) {
		if err != nil {
			printError(cmd.ErrOrStderr(), err)
			outcome = errReported
		}
	}
	for _, arg := range args {
		paths, err := shadersIn(arg)
		report(err)
		for _, path := range paths {
			report(f.format(cmd, path))
		}
	}
	return outcome
}

// shadersIn lists the shaders below a folder, except in hidden folders and npm's. Any other path stands for itself.
func shadersIn(root string) (paths []string, err error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, nil //nolint:nilerr // Reading the file reports the error.
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch kind := filepath.Ext(path); {
		case err != nil || path == ".":
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.Type().IsRegular() && (kind == ".wgsl" || kind == ".wesl"):
			paths = append(paths, filepath.Join(root, path))
		}
		return err
	})
	return paths, err
}

// shaderName keeps "fmt -w *" away from other files. Any text can be formatted, and in Python or a Makefile the blank space matters.
var shaderName = regexp.MustCompile(`(?i)\.(w[ge]sl(\.(in|inc))?|tmpl)$`)

func (f *formatFlags) format(cmd *cobra.Command, path string) error {
	if f.write && !shaderName.MatchString(filepath.Base(path)) {
		return fmt.Errorf("%s is not named as a shader is, so -w will not rewrite it: leave out -w to print it", path)
	}
	name, saved, err := readSource(path)
	if err != nil {
		return err
	}
	text, err := prewgsl.Format(name, saved)
	switch {
	case err != nil:
	case !f.check && !f.write:
		_, err = io.WriteString(cmd.OutOrStdout(), text)
	case text == saved:
	case f.check:
		fprintf(cmd.OutOrStdout(), "%s\n", printable.Text(name))
		err = errReported
	default:
		// An edit that was saved meanwhile must not be lost.
		unchanged := outfile.Kind{Name: "as it was when it was read", Matches: func(now []byte) bool { return string(now) == saved }}
		_, err = outfile.File{Path: path, Data: []byte(text), Kind: unchanged}.Write()
	}
	return err
}
