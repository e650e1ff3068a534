package watch

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/wesl"
)

// Templates is [Run] for a job that loads templates with the reader that it is given. It follows each path
// that the job tried to read, so also those that would change the result by appearing.
func Templates(ctx context.Context, job func(template.Reader) error) error {
	return Run(ctx, func() ([]string, bool) {
		var mu sync.Mutex
		var files, manifests []string
		folders := map[string]bool{}
		err := job(func(path string) (string, error) {
			text, err := template.ReadFile(path)
			mu.Lock()
			defer mu.Unlock()
			if err != nil && filepath.Base(path) == wesl.ManifestName {
				manifests = append(manifests, path)
			} else {
				files, folders[filepath.Dir(path)] = append(files, path), true
			}
			return text, err
		})
		// WESL looks for its manifest in every folder up to the root, and those are too many to watch.
		for _, path := range manifests {
			if folders[filepath.Dir(path)] {
				files = append(files, path)
			}
		}
		return files, err != nil
	})
}
