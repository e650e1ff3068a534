package template

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template/syntax"
)

// Inline returns the template as one text, unexpanded, with its declarations at the top and its
// includes in place. It opens the includes of every branch. One that is missing becomes an #error,
// so only the variants that need it fail, and draws a warning.
func (t *Template) Inline() (text string, warnings []diag.Diagnostic, err error) {
	if t.IsWESL() {
		return "", nil, t.Root().Errorf("the modules of WESL can't be joined into one unexpanded text: generate the variants, or embed the modules and read them with ParseFS")
	}
	in := inliner{template: t, guards: map[string]string{}, settled: map[string]bool{}, open: map[*syntax.File]int{}}
	for _, line := range t.lines {
		in.out.WriteString(line + "\n")
	}
	if err := in.run(); err != nil {
		return "", nil, err
	}
	return in.out.String(), in.warnings, nil
}

type inliner struct {
	template *Template
	out      strings.Builder
	warnings []diag.Diagnostic
	guards   map[string]string // the macro that stands in for each file's #pragma once
	settled  map[string]bool   // files whose #pragma once has run for certain, at this point
	open     map[*syntax.File]int
	work     int
}

func (in *inliner) run() (err *diag.Diagnostic) {
	defer catch(&err)
	in.file(&in.template.top, true)
	return nil
}

// file writes one file. It is certain if every variant reaches it.
func (in *inliner) file(from *frame, certain bool) {
	f := from.file
	var id string
	if f.HasOnce {
		if id = in.template.files.identity(f); in.settled[id] {
			return
		}
		if in.guards[id] == "" {
			in.guards[id] = fmt.Sprintf("PREWGSL_ONCE_%d_%08X", len(in.guards), uint32(f.Hash().Lo))
		}
		in.out.WriteString("#ifndef " + in.guards[id] + "\n")
	}
	in.open[f]++
	for d := range f.Directives() {
		n, span := d.Node(), d.Span()
		if in.work += workNode; in.work > maxWork/8 || in.out.Len()+span.End-span.Start > syntax.MaxFileSize {
			refuse(d.Place(), "with its includes the template is larger than the limit of %d MiB", syntax.MaxFileSize>>20)
		}
		switch {
		case n.Kind == syntax.Include && f.Parse(n).Err == nil:
			in.include(from, d, certain && !n.Nested)
		case n.Kind == syntax.Pragma && d.Text() == "once":
			in.out.WriteString("#define " + in.guards[id] + "\n")
			in.settled[id] = in.settled[id] || !n.Nested
		default:
			in.out.WriteString(f.Text[span.Start:span.End])
		}
	}
	in.open[f]--
	if text := in.out.String(); text != "" && !strings.HasSuffix(text, "\n") {
		in.out.WriteByte('\n')
	}
	if strings.HasSuffix(f.Text[:syntax.TrimmedEnd(f.Text, len(f.Text))], `\`) {
		in.out.WriteByte('\n') // or its last directive would continue into the next file
	}
	if f.HasOnce {
		in.out.WriteString("#endif\n")
		in.settled[id] = in.settled[id] && certain
	}
}

func (in *inliner) include(from *frame, d syntax.Directive, certain bool) {
	in.work += workCall
	at, name := d.Place(), d.File.Parse(d.Node()).Name
	f, err := in.template.files.include(at, name)
	switch {
	case err != nil && errors.Is(err, fs.ErrNotExist):
		warning := chained(err, from, at.Offset)
		warning.Severity = diag.Warning
		in.warnings = append(in.warnings, *warning)
		fmt.Fprintf(&in.out, "#error cannot find include %q\n", name)
	case err != nil:
		panic(failure{chained(err, from, at.Offset)})
	case from.depth == MaxIncludeDepth:
		refuse(at, "includes are nested deeper than the limit of %d", MaxIncludeDepth)
	case in.open[f] > 1: // a guard makes the second copy dead, so no variant gets here unless it recurses
		fmt.Fprintf(&in.out, "#error recursive include of %q\n", name)
	default:
		in.file(&frame{f, from, at.Offset, from.depth + 1}, certain)
	}
}
