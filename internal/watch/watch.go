// Package watch runs a job again whenever a file that it read changes.
package watch

import (
	"context"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

// settleTime lets an editor finish a save that takes several steps.
const settleTime = 30 * time.Millisecond

// A Job returns the files that it depends on, which need not exist, and whether it failed.
type Job func() (files []string, failed bool)

// Run calls job now and after each change to one of its files, until ctx ends. After a failure any
// file may be the cure, such as a missing include, so it calls job after any change in the folders
// of those files or in the given folders. It may also call job when nothing has changed.
func Run(ctx context.Context, folders []string, job Job) error {
	notifier, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer func() { _ = notifier.Close() }()
	w := watcher{Watcher: notifier, files: map[string]bool{}}
	for _, folder := range folders {
		w.watchFolder(folder)
	}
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
	for _, file := range files {
		target, _ := filepath.EvalSymlinks(file)
		for _, path := range []string{file, target} {
			if absolute, err := filepath.Abs(path); err == nil && path != "" {
				w.files[absolute] = true
				added = w.watchFolder(filepath.Dir(absolute)) || added
			}
		}
	}
	return added
}

func (w *watcher) watchFolder(folder string) (added bool) {
	absolute, err := filepath.Abs(folder)
	before := len(w.WatchList())
	return err == nil && w.Add(absolute) == nil && len(w.WatchList()) > before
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
			if failed && event.Has(fsnotify.Create) {
				_ = w.Add(event.Name) // It may be the folder that a missing file will be in.
			}
			if settled == nil && (w.files[event.Name] || failed) && event.Op != fsnotify.Chmod {
				settled = time.After(settleTime)
			}
		}
	}
}
