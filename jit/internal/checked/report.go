package checked

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/printable"
	"github.com/prewgsl/prewgsl/internal/wgsl/instrument"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// maxFindings is the most that one submit returns.
const maxFindings = 10

// collect waits for the launches so far, and takes what they have reported.
func (r *Run) collect() error {
	from := r.open
	if r.open = (Origin{}); from.Shader == nil {
		return nil
	}
	words, err := r.read(instrument.HeadWords)
	if err != nil || instrument.IsEmpty(words) {
		return err
	}
	if words, err = r.read(from.ReportWords()); err != nil {
		return err
	}
	report := from.Read(words)
	for _, f := range report.Findings {
		r.add(from, f)
	}
	if report.Untracked != "" {
		r.warn(fmt.Sprintf("%s: only some accesses to %s are checked for races, since the launch has too many elements, threads or barriers",
			from.Kernel, report.Untracked))
	}
	r.print(from, report)
	return nil
}

func (r *Run) read(count int) ([]uint32, error) {
	if err := r.flush(); err != nil {
		return nil, err
	}
	data, words := make([]byte, 4*count), make([]uint32, count)
	if err := r.driver.Read(context.Background(), r.arena, 0, data); err != nil {
		return nil, err
	}
	_, err := binary.Decode(data, binary.LittleEndian, words)
	return words, err
}

// add keeps one finding for each place in the template, which a #for or a macro may have made many sites of.
func (r *Run) add(from Origin, f instrument.Finding) {
	d := from.Source.Diagnose(f.Offset, f.Message)
	d.Cause = ErrFinding
	if f.OtherMessage != "" {
		d.Related = []diagnostic.Related{{Position: from.Source.Diagnose(f.OtherOffset, "").Position, Message: f.OtherMessage}}
	}
	key := fmt.Sprint(from.Kernel, d.Position)
	if d.Related != nil {
		key += d.Related[0].String()
	} else if f.Threads > 1 {
		d.Notes = append(d.Notes, fmt.Sprintf("it happens here in %d threads", f.Threads))
	}
	if from.Label != "" {
		d.Notes = append(d.Notes, "the launch is for "+from.Label)
	}
	if !r.seen[key] {
		r.seen[key], r.findings = true, append(r.findings, d)
	}
}

func (c *Checker) print(from Origin, report instrument.Report) {
	var text strings.Builder
	places := map[int]string{}
	for _, line := range report.Lines {
		if places[line.Offset] == "" {
			at := from.Source.Diagnose(line.Offset, "")
			places[line.Offset] = fmt.Sprintf("%s:%d", at.File, at.Line)
		}
		text.WriteString(printable.Text(places[line.Offset]+": "+line.Thread+": "+line.Text) + "\n")
	}
	if report.Dropped > 0 {
		fmt.Fprintf(&text, "%s: dropped %s, since a launch prints at most %d\n",
			printable.Text(from.Kernel), diag.Count(report.Dropped, "more line"), instrument.MaxLines)
	}
	if text.Len() > 0 {
		_, _ = io.WriteString(c.output, text.String()) // As with a log, a failure to print is none of the launch's.
	}
}

// warn says once that something goes unchecked.
func (c *Checker) warn(message string) {
	if !c.warned[message] {
		c.warned[message] = true
		_, _ = fmt.Fprintln(c.output, "warning:", printable.Text(message))
	}
}
