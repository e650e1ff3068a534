// Package watch runs a job again whenever a file that it read changes.
package watch

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"
)

// settleTime lets an editor finish a save that takes several steps.
const settleTime = 30 * time.Millisecond

// A Job returns the files that it depends on, which need not exist, and whether it failed.
type Job func() (files []string, failed bool)

// Run calls job now and after each change to one of its files, until ctx ends. After a failure, another
// file may be the cure, such as an output that is in the way, so it calls job after any change in the
// folders of those files. It may also call job when nothing has changed.
func Run(ctx context.Context, job Job) error {
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer func() { _ = notifier.Close() }()
	w := watcher{Watcher: notifier, files: map[string]bool{}}
	for {
		files, failed := job()
		// A file that was not yet followed may have changed since the job read it.
		if !w.follow(files) && !w.wait(ctx, failed) {
			return nil
		}
	}
}

// A watcher watches folders, not files, because many editors save by renaming a new file over the old.
type watcher struct {
	*fsnotify.Watcher
	files map[string]bool
}

// follow watches the files and the targets of those that are links. It reports whether it had to watch a new folder.
func (w *watcher) follow(files []string) (added bool) {
	watched := map[string]bool{}
	for _, folder := range w.WatchList() {
		watched[folder] = true
	}
	for _, file := range files {
		target, _ := filepath.EvalSymlinks(file)
		for _, path := range []string{file, target} {
			if absolute, err := filepath.Abs(path); err == nil && path != "" {
				w.add(absolute)
			}
		}
	}
	return slices.ContainsFunc(w.WatchList(), func(folder string) bool { return !watched[folder] })
}

// add watches the folder of a path or, if that is missing too, the nearest one above it.
func (w *watcher) add(path string) {
	for folder := filepath.Dir(path); folder != path; path, folder = folder, filepath.Dir(folder) {
		w.files[path], w.files[folder] = true, true
		if err := w.Add(folder); !errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
}

// wait returns true when the job should run again, and false when ctx ends.
func (w *watcher) wait(ctx context.Context, failed bool) bool {
	var settled <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return false
		case <-settled:
			return true
		case <-w.Errors: // Events were lost.
			return true
		case event := <-w.Events:
			if settled == nil && (w.files[event.Name] || failed) && event.Op != fsnotify.Chmod {
				settled = time.After(settleTime)
			}
		}
	}
}
