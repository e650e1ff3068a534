package gen

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template"
)

// settleTime lets an editor finish a save that takes several steps.
const settleTime = 30 * time.Millisecond

// Watch generates the outputs now and whenever an input changes, until ctx ends. It tells report of
// each run that changes an output, recovers from an error, or meets a new error.
func Watch(ctx context.Context, o Options, report func(*Plan, error)) error {
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer func() { _ = notifier.Close() }()
	w := watcher{Watcher: notifier, inputs: map[string]bool{}}
	w.follow(o.Files...)
	for _, dir := range append([]string{"."}, o.IncludeDirs...) {
		w.watchDir(dir)
	}
	problem := "not yet run"
	for {
		plan, err := Prepare(o)
		changed := false
		if err == nil {
			changed, err = plan.Write()
		}
		previous := problem
		if problem = ""; err != nil {
			problem = err.Error()
		}
		if changed || problem != previous {
			report(plan, err)
		}
		paths := slices.Concat(o.Files, plan.Inputs)
		if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
			paths = append(paths, d.File)
		}
		// A file in a folder that was not yet watched may have changed since it was read.
		if !w.follow(paths...) && !w.wait(ctx, err != nil) {
			return nil
		}
	}
}

// A watcher watches folders, not files, because many editors save by renaming a new file over the old.
type watcher struct {
	*fsnotify.Watcher
	inputs map[string]bool
}

// follow reports whether it had to watch a new folder.
func (w *watcher) follow(paths ...string) (added bool) {
	for _, path := range paths {
		target, _ := filepath.EvalSymlinks(path)
		for _, path := range []string{path, target} {
			if absolute, err := filepath.Abs(path); err == nil && path != "" {
				w.inputs[absolute] = true
				added = w.watchDir(filepath.Dir(absolute)) || added
			}
		}
	}
	return added
}

func (w *watcher) watchDir(dir string) (added bool) {
	absolute, err := filepath.Abs(dir)
	before := len(w.WatchList())
	return err == nil && w.Add(absolute) == nil && len(w.WatchList()) > before
}

// wait returns false when ctx ends. After a failure any file may be the cure, such as a missing include.
func (w *watcher) wait(ctx context.Context, failed bool) bool {
	var settled <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return false
		case <-settled:
			return true
		case <-w.Errors: // events were lost
			return true
		case event := <-w.Events:
			isInput := w.inputs[strings.TrimSuffix(event.Name, template.SidecarSuffix)]
			if failed && event.Has(fsnotify.Create) {
				_ = w.Add(event.Name) // it may be the folder that the include will be in
			}
			if settled == nil && (isInput || failed) && event.Op != fsnotify.Chmod {
				settled = time.After(settleTime)
			}
		}
	}
}
