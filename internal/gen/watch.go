package gen

import (
	"context"
	"errors"
	"slices"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/template"
	"github.com/prewgsl/prewgsl/internal/watch"
)

// Watch generates the outputs now and whenever an input changes, until ctx ends. It tells report of
// the first run, and of each run that changes an output, recovers from an error or meets a new error.
func Watch(ctx context.Context, o Options, report func(plan *Plan, wrote bool, err error)) error {
	problem := "not yet run"
	return watch.Run(ctx, append([]string{"."}, o.IncludeDirs...), func() ([]string, bool) {
		plan, err := Prepare(o)
		wrote := false
		if err == nil {
			wrote, err = plan.Write()
		}
		previous := problem
		if problem = ""; err != nil {
			problem = err.Error()
		}
		if wrote || problem != previous {
			report(plan, wrote, err)
		}
		files := slices.Concat(o.Files, plan.Inputs)
		for _, file := range o.Files {
			files = append(files, file+template.SidecarSuffix)
		}
		if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
			files = append(files, d.File)
		}
		return files, err != nil
	})
}
