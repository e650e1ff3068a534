// Package reload keeps a template up to date with its files, for programs whose shaders are edited while they run.
package reload

import (
	"context"
	"errors"
	"sync"

	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/watch"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// Options say how a template is read. The zero value suits most.
type Options struct {
	// IncludeDirs are as for [prewgsl.ParseFile].
	IncludeDirs []string
	// Validate says whether a new version of the template is good. By default that is one in which
	// [prewgsl.Template.Check] finds no error. Give your own if the template needs macros from the
	// program, or to compile the variants in use. It is called from one goroutine at a time.
	Validate func(context.Context, *prewgsl.Template) error
}

// Watcher holds the last good version of a template. It is safe for concurrent use.
type Watcher struct {
	changed chan struct{}

	mu       sync.Mutex
	template *prewgsl.Template
	err      error
}

// Watch reads the template at path, and reads it again whenever one of its files changes, until ctx ends.
// It returns after the first reading. The error says that files can't be watched: for an error in the
// template, see [Watcher.Current].
func Watch(ctx context.Context, path string, opts Options) (*Watcher, error) {
	if opts.Validate == nil {
		opts.Validate = check
	}
	r := reader{Watcher: &Watcher{changed: make(chan struct{}, 1)}, path: path, opts: opts}
	started := make(chan error, 1)
	go func() {
		defer close(r.changed)
		isFirst := true
		err := watch.Templates(ctx, func(files template.Reader) error {
			isNew, err := r.read(ctx, files)
			switch {
			case isFirst:
				isFirst = false
				started <- nil
			case isNew && len(r.changed) == 0:
				r.changed <- struct{}{}
			}
			return err
		})
		if err != nil {
			started <- err
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return r.Watcher, nil
}

// Current returns the last good template, which is nil if there has been none, and what is wrong with
// the files as they are now. The template has read all its files, so no later edit can reach it.
func (w *Watcher) Current() (*prewgsl.Template, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.template, w.err
}

// Changed returns a channel that has a value once Current has something new to say. Changes that
// nobody has received yet count as one. It is closed when the watching ends.
func (w *Watcher) Changed() <-chan struct{} { return w.changed }

// reader is the goroutine that updates a Watcher.
type reader struct {
	*Watcher
	path string
	opts Options
	// last tells what the last reading found: the text of the files, or why they made no template.
	last version
}

type version struct {
	digest  template.Digest
	problem string
}

// read returns the template's error, and whether its files or that error are news.
func (r *reader) read(ctx context.Context, files template.Reader) (isNew bool, err error) {
	loaded, err := files.Load(r.path, r.opts.IncludeDirs)
	if err == nil {
		_, err = loaded.Files()
	}
	t := (*prewgsl.Template)(loaded)
	var now version
	if err == nil {
		now.digest = loaded.Digest()
	} else {
		now.problem = err.Error()
	}
	if now == r.last {
		return false, r.err
	}
	if err == nil {
		err = r.opts.Validate(ctx, t)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.last, r.err = now, err; err == nil {
		r.template = t
	}
	return ctx.Err() == nil, err
}

func check(ctx context.Context, t *prewgsl.Template) error {
	result, err := t.Check(ctx, prewgsl.CheckOptions{})
	if err != nil {
		return err
	}
	var errs []error
	for i := range result.Findings {
		if finding := &result.Findings[i]; finding.Severity == prewgsl.SeverityError {
			errs = append(errs, &finding.Diagnostic)
		}
	}
	return errors.Join(errs...)
}
