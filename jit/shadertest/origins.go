package shadertest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/prewgsl/prewgsl/internal/printable"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/jit"
	"github.com/prewgsl/prewgsl/prewgsl"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// The device is given the shader's expansion with a kernel after it, so it reports lines of that text.
// This file leads them back to the template.

// expanded ends the name of the text that the device is given.
const expanded = " (expanded)"

// relocate moves each diagnostic about the expansion to the place in the template that it came from.
func relocate(err error, src *prewgsl.Source) error {
	switch e := err.(type) { //nolint:errorlint // Only what is not wrapped can be replaced.
	case *prewgsl.Diagnostic:
		if !strings.HasSuffix(e.File, expanded) {
			return err
		}
		d := src.Diagnose(template.OffsetOf(src.Text, e.Line, e.Column), e.Message)
		d.Cause, d.Notes = e.Cause, append(d.Notes, e.Notes...)
		for _, r := range e.Related {
			if at := src.Origin(r.Line, r.Column); at.File != "" {
				d.Related = append(d.Related, diagnostic.Related{Position: at, Message: r.Message})
			}
		}
		return d
	case interface{ Unwrap() []error }:
		var all []error
		for _, one := range e.Unwrap() {
			all = append(all, relocate(one, src))
		}
		// An error that only wraps several others has words of its own, which must stay.
		if errors.Join(e.Unwrap()...).Error() == err.Error() {
			return errors.Join(all...)
		}
	}
	return err
}

// A printer passes on what #print writes, with the template's lines.
type printer struct {
	to io.Writer
	// turn is held by the call whose source is in src. Launches that are no calls print too.
	turn sync.Mutex
	src  atomic.Pointer[prewgsl.Source]
}

var prints = &printer{to: os.Stderr}

// submit is b.Submit, which in checked mode prints before it returns.
func (p *printer) submit(b *jit.Batch, src *prewgsl.Source) error {
	p.turn.Lock()
	defer p.turn.Unlock()
	p.src.Store(src)
	return b.Submit()
}

var printedPlace = regexp.MustCompile(`(?m)^.*?` + regexp.QuoteMeta(expanded) + `:\d+`)

func (p *printer) Write(text []byte) (int, error) {
	_, err := io.WriteString(p.to, printedPlace.ReplaceAllStringFunc(string(text), func(place string) string {
		line, err := strconv.Atoi(place[strings.LastIndexByte(place, ':')+1:])
		src := p.src.Load()
		if err != nil || src == nil {
			return place
		}
		at := src.Origin(line, 1)
		return printable.Text(fmt.Sprintf("%s:%d", at.File, at.Line))
	}))
	return len(text), err
}
