package watch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template"
)

// Templates is [Run] for a job that reads the templates at paths, and returns the files that it got to.
// It also follows the files that would change the result by appearing, and the file of an error.
func Templates(ctx context.Context, paths, includeDirs []string, job func() (files []string, err error)) error {
	folders := []string{"."}
	for _, dir := range includeDirs {
		_, ofPackage, _ := strings.Cut(dir, "=") // WESL takes NAME=DIR.
		folders = append(folders, dir, cmp.Or(ofPackage, dir))
	}
	return Run(ctx, folders, func() ([]string, bool) {
		files, err := job()
		files = slices.Concat(paths, files)
		for _, path := range paths {
			files = append(files, path+template.SidecarSuffix)
		}
		if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
			files = append(files, d.File)
		}
		return files, err != nil
	})
}
