package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/prewgsl/prewgsl/internal/outfile"
	"github.com/prewgsl/prewgsl/internal/printable"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// A usageError ends the program with status 2.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errReported ends the program with status 1 and no further message.
var errReported = errors.New("failed")

// fprintf is for messages, where a failed write has nowhere to be reported.
func fprintf(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

func wantsColour(w io.Writer) bool { return isTerminal(w) && os.Getenv("NO_COLOR") == "" }

func printError(w io.Writer, err error) {
	d, located := errors.AsType[*prewgsl.Diagnostic](err)
	switch {
	case errors.Is(err, errReported):
	case located && d.Error() == err.Error():
		fprintf(w, "%s\n", d.Format(wantsColour(w)))
	case located:
		fprintf(w, "%v\n", err)
	default:
		fprintf(w, "prewgsl: error: %v\n", err)
	}
}

func printDiagnostics(w io.Writer, diagnostics []prewgsl.Diagnostic) {
	for i := range diagnostics {
		printError(w, &diagnostics[i])
	}
}

// writeResult writes a command's one output, to standard output if its path is "" or "-".
func writeResult(cmd *cobra.Command, f outfile.File, inputs []string) (err error) {
	if f.Path == "" || f.Path == "-" {
		_, err = cmd.OutOrStdout().Write(f.Data)
	} else {
		_, err = f.Write(inputs...)
	}
	return err
}

func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

// cell keeps a user's text to one cell of a table.
func cell(text string) string { return printable.Text(strings.Join(strings.Fields(text), " ")) }

func variantCell(name string) string { return cmp.Or(cell(name), "(default)") }

func newJSONEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// printJSON writes v as indented JSON.
func printJSON(w io.Writer, v any) error {
	encoder := newJSONEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}

// progress keeps a count on one line of a terminal, once a job has run for a while.
// Anywhere else it prints nothing, unless log is set. It is safe for concurrent use.
type progress struct {
	w     io.Writer // nil if it is not a terminal
	log   io.Writer // gets a line now and then, if there is no terminal
	label string

	mu               sync.Mutex
	done, total      int
	nextDraw, logged time.Time
	drawn            bool
}

// newProgress starts a count. The total is 0 if it is not known.
func newProgress(w io.Writer, label string, total int) *progress {
	if !isTerminal(w) {
		w = nil
	}
	return &progress{w: w, label: label, total: total, logged: time.Now(), nextDraw: time.Now().Add(500 * time.Millisecond)}
}

// step counts one more piece of work as done.
func (p *progress) step() {
	if p.w == nil && p.log == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done++
	switch now := time.Now(); {
	case p.w == nil && now.Sub(p.logged) > 10*time.Second:
		p.logged = now
		fprintf(p.log, "%s: %d\n", p.label, p.done)
	case p.w != nil && now.After(p.nextDraw):
		p.nextDraw, p.drawn = now.Add(100*time.Millisecond), true
		fprintf(p.w, "\r\x1b[K%s: %d", p.label, p.done)
		if p.total > 0 {
			fprintf(p.w, " of %d", p.total)
		}
	}
}

// clear erases the count. Call it before printing anything else, and at the end.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.drawn {
		p.drawn = false
		fprintf(p.w, "\r\x1b[K")
	}
}
